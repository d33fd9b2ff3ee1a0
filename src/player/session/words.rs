//! Numbers as people read them.

const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

pub fn superscript(power: i32) -> String {
    let digit = |letter: char| letter.to_digit(10).map_or('⁻', |digit| SUPERSCRIPTS[digit as usize]);
    power.to_string().chars().map(digit).collect()
}

/// Three significant digits, less trailing zeros.
pub fn number(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    let parts =
        scientific.split_once('e').and_then(|(digits, power)| digits.parse::<f64>().ok().zip(power.parse().ok()));
    let text = match parts {
        None if value.is_infinite() => "∞".into(),
        None => "–".into(),
        Some((_, 3..=6)) => format!("{}{}", if value < 0.0 { "-" } else { "" }, grouped(value.abs().round() as u64)),
        Some((_, -3..=2)) => (scientific.parse().unwrap_or(value) + 0.0).to_string(),
        Some((1.0, power)) => format!("10{}", superscript(power)),
        Some((digits, power)) => format!("{digits}×10{}", superscript(power)),
    };
    text.replace('-', "−")
}

/// Like [`number`], but what is only rounding beside `scale` is 0.
pub fn number_beside(value: f64, scale: f64) -> String {
    number(if value.abs() < 1e-9 * scale.abs() { 0.0 } else { value })
}

/// With commas between the thousands.
pub fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn numbers_are_short_and_plain() {
        let values = [0.0, -0.0, 0.8249, -2.0, 999.9, 1204551.0, 1e-5, -2.5e9, f64::NAN];
        assert_eq!(values.map(number), ["0", "0", "0.825", "−2", "1,000", "1,204,551", "10⁻⁵", "−2.5×10⁹", "–"]);
    }
}
