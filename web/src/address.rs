//! What the page's address asks for: `?scene=galton&backend=cpu`, or a shared scene after `#link=`.

use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use carom::player::session::{Loaded, OpenedFiles};
use carom::{Error, Result};
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;
use web_sys::UrlSearchParams;

pub const FIRST_SCENE: &str = "classic";
/// Firefox takes an address of twice as many letters. It is room for about 8,000 balls.
const LONGEST_LINK: usize = 500_000;
/// Balls that stand in rows shrink to a twentieth at best.
const MOST_UNPACKED_BYTES: usize = 20 * LONGEST_LINK;

/// The fragment of a link to what [`Session::shared`](carom::player::session::Session::shared) gave.
pub fn fragment(shared: &[u8]) -> Result<String> {
    let text =
        (shared.len() <= MOST_UNPACKED_BYTES).then(|| BASE64_URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(shared, 6)));
    let text = text.filter(|text| text.len() <= LONGEST_LINK);
    let refusal = || Error::Invalid("This scene is too large for a link. Save it as a file, and share that.".into());
    Ok(format!("link={}", text.ok_or_else(refusal)?))
}

fn unpack(text: &str) -> Result<Loaded, String> {
    const BROKEN: &str = "it has been cut short or altered; copy all of it";
    if text.len() > LONGEST_LINK {
        return Err(format!("it has {} letters, and may have {LONGEST_LINK}", text.len()));
    }
    let packed = BASE64_URL_SAFE_NO_PAD.decode(text).map_err(|_| BROKEN)?;
    let shared = decompress_to_vec_zlib_with_limit(&packed, MOST_UNPACKED_BYTES).map_err(|_| BROKEN)?;
    Loaded::from_shared(&shared).map_err(|error| error.to_string())
}

pub struct Address(UrlSearchParams);

impl Address {
    /// The query and the fragment are one list of keys.
    pub fn of_page() -> Self {
        let location = web_sys::window().expect("a page has a window").location();
        let [query, fragment] = [location.search(), location.hash()].map(Result::unwrap_or_default);
        let keys = format!("{query}&{}", fragment.trim_start_matches('#'));
        Self(UrlSearchParams::new_with_str(&keys).expect("any text is a query"))
    }

    pub fn backend(&self) -> Option<String> {
        self.0.get("backend")
    }

    fn number(&self, key: &str) -> Result<Option<f64>> {
        let parse = |text: String| {
            let number = f64::from_str(text.trim()).ok().filter(|number| number.is_finite() && *number > 0.0);
            number.ok_or_else(|| Error::Invalid(format!("In the address, `{key}` must be a number above 0.")))
        };
        self.0.get(key).map(parse).transpose()
    }

    /// The count that a built-in scene is to have.
    fn balls(&self) -> Result<Option<u64>> {
        Ok(self.number("balls")?.map(|balls| balls.round() as u64))
    }

    pub fn scene(&self) -> Result<Loaded> {
        let mut loaded = match self.0.get("link") {
            Some(link) => {
                unpack(&link).map_err(|cause| Error::Invalid(format!("This link cannot be opened: {cause}.")))?
            }
            None => {
                // A longer name is no scene's, and its error would cover the page.
                let name: String = self.0.get("scene").unwrap_or(FIRST_SCENE.into()).chars().take(80).collect();
                OpenedFiles::default().load(&name.to_lowercase(), self.balls()?)?
            }
        };
        let presentation = &mut loaded.presentation;
        presentation.playback_speed = self.number("speed")?.or(presentation.playback_speed);
        if let Some(until) = self.number("until")? {
            presentation.view.pause_at = Some(until);
            presentation.view.paused = false;
        }
        Ok(loaded)
    }
}
