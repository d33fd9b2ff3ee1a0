//! Holds `shaders/arithmetic` to Rust's bits.

use wgpu::BufferUsages as Usage;

use super::{Arithmetic, Variant};
use crate::gpu::shaders::with_law;
use crate::physics::Random;

const OPERATIONS: [&str; 8] = ["sum", "product", "quotient", "root", "nearest", "floor", "greater", "conversions"];
const KERNEL: &str = "
    @group(0) @binding(1) var<storage, read> inputs: array<vec4u>;
    @group(0) @binding(2) var<storage, read_write> outputs: array<array<vec4u, 8>>;

    fn flagged(value: Real) -> vec4u {
        let flag = u32(out_of_range) | law.zero;
        out_of_range = false;
        return vec4(value, flag, 0u);
    }

    @compute @workgroup_size(64)
    fn run(@builtin(global_invocation_id) id: vec3u) {
        let a = inputs[id.x].xy;
        let b = inputs[id.x].zw;
        outputs[id.x][0] = flagged(add(a, b));
        outputs[id.x][1] = flagged(mul(a, b));
        outputs[id.x][2] = flagged(div(a, b));
        outputs[id.x][3] = flagged(square_root(a));
        outputs[id.x][4] = flagged(nearest_whole(a));
        outputs[id.x][5] = flagged(whole_below(a));
        outputs[id.x][6] = flagged(greater(a, b));
        outputs[id.x][7] = flagged(vec2(bitcast<u32>(narrow(a, 0)), low_bits(a, 0)));
    }";
const BATCH: usize = 1 << 19;

/// Mantissas with long runs of equal bits make ties, carries and exact results.
fn mantissa(random: &mut Random) -> u64 {
    let bits = (random.unit() * 2f64.powi(52)) as u64;
    let run = |random: &mut Random| (1u64 << random.below(53)) - 1;
    match random.below(6) {
        0 => run(random) ^ run(random) ^ run(random),
        1 => bits & !run(random),
        2 => bits | run(random),
        _ => bits,
    }
}

fn pair(random: &mut Random) -> [f64; 2] {
    const EDGES: [f64; 10] =
        [0.0, 1.0, 0.5, 1.0 - f64::EPSILON / 2.0, 2.5, f64::MIN_POSITIVE, 5e-324, f64::MAX, f64::INFINITY, f64::NAN];
    let exponent = if random.below(8) == 0 { random.below(2048) } else { 1023 - 60 + random.below(120) } as u64;
    let a = f64::from_bits(exponent << 52 | mantissa(random));
    let near =
        f64::from_bits((exponent + random.below(130) as u64).saturating_sub(65).min(2047) << 52 | mantissa(random));
    let edge = |random: &mut Random| EDGES[random.below(EDGES.len())];
    let pair = match random.below(16) {
        0 => [edge(random), edge(random)],
        1 => [a, edge(random)],
        2 => [edge(random), a],
        3 | 4 => [a, f64::from_bits(a.to_bits() ^ mantissa(random) >> random.below(53))],
        // Quotients and roots that are exact, or nearly.
        5 => [a * near, near],
        6 => [(a * a).next_up(), a],
        7 => [a * a, a],
        _ => [a, near],
    };
    pair.map(|value| if random.below(2) == 0 { -value } else { value })
}

fn is_ordinary(value: f64) -> bool {
    value == 0.0 || (1e-150..1e150).contains(&value.abs())
}

/// `None` where the shaders promise nothing.
fn expected(operation: usize, [a, b]: [f64; 2]) -> Option<u64> {
    let value = match OPERATIONS[operation] {
        "sum" => a + b,
        "product" => a * b,
        "quotient" => a / b,
        "root" => a.sqrt(),
        _ if !is_ordinary(a) || !is_ordinary(b) => return None,
        "nearest" => a.round_ties_even(),
        "floor" => a.floor(),
        "greater" if b < a => a,
        "greater" => b,
        _ if !(1e-30..1e30).contains(&a.abs()) => return None,
        _ => return Some(u64::from((a as f32).to_bits()) | u64::from(a as i128 as u32) << 32),
    };
    Some(value.to_bits())
}

/// `change` rewrites the shaders.
fn check(batches: u64, change: impl Fn(String) -> String) {
    let gpu = crate::testing::gpu();
    let source = change(with_law(Variant::default(), Arithmetic::Soft, KERNEL));
    let kernel = gpu.kernel(&gpu.module("arithmetic", &source), "run", None);
    for batch in 0..batches {
        let mut random = Random::new(&[batch]);
        let pairs: Vec<_> = (0..BATCH).map(|_| pair(&mut random)).collect();
        let mut results = vec![[[0u64; 2]; OPERATIONS.len()]; BATCH];
        let buffers = [
            gpu.buffer(size_of::<super::layout::ShaderLaw>() as u64, Usage::UNIFORM),
            gpu.filled(bytemuck::cast_slice(&pairs), Usage::STORAGE),
            gpu.buffer(size_of_val(&results[..]) as u64, Usage::STORAGE | Usage::COPY_SRC),
        ];
        gpu.run_once(&kernel, &buffers.each_ref().map(|buffer| (buffer, buffer.size())), [BATCH as u32 / 64, 1]);
        gpu.download(&buffers[2], 0, bytemuck::cast_slice_mut(&mut results)).unwrap();
        for (&pair, results) in pairs.iter().zip(&results) {
            for (operation, &[bits, out_of_range]) in results.iter().enumerate() {
                let Some(wanted) = expected(operation, pair) else { continue };
                let may_refuse = !pair.into_iter().chain([f64::from_bits(wanted)]).all(is_ordinary);
                let is_right = if out_of_range == 0 { bits == wanted } else { may_refuse };
                assert!(is_right, "{} of {pair:?}: {bits:x}, {out_of_range}, not {wanted:x}", OPERATIONS[operation]);
            }
        }
    }
}

#[test]
fn four_million_random_and_edge_pairs_give_rusts_bits_or_are_flagged() {
    check(8, |source| source);
}

#[test]
fn guesses_as_poor_as_webgpu_allows_are_mended() {
    for error in ["1.0000004", "0.9999996"] {
        check(1, |source| {
            let guesses = ["1.0 / wide_to_f32(divisor)", "sqrt(wide_to_f32(square))"];
            assert!(guesses.iter().all(|guess| source.contains(guess)));
            guesses.iter().fold(source, |source, guess| source.replace(guess, &format!("{error} * {guess}")))
        });
    }
}
