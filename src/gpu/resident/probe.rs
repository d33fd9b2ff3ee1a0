//! Checks that an adapter computes the law to the last bit.

use bytemuck::{Pod, Zeroable};
use glam::{BVec2, DVec2, IVec2};
use wgpu::BufferUsages as Usage;

use super::layout::ShaderLaw;
use super::{Arithmetic, Variant};
use crate::browser::compiled_aside;
use crate::gpu::WORKGROUP;
use crate::physics::{Effect, Flight, Law, Motion, Partner, Random};
use crate::{Gpu, World};

const PAIRS: u32 = 2048;
/// The pairs go to extremes, so a few leave the range of the soft arithmetic. A window of those goes to the CPU.
const MOST_OUT_OF_RANGE: usize = PAIRS as usize / 8;

/// `Question` in `shaders/resident/probe.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Question {
    flights: [[u64; 8]; 2],
    masses: [f64; 2],
}

/// `Outcome` in `shaders/law/flight.wgsl`. The sign of a term that is zero cannot show in a sum.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct ShaderOutcome {
    flights: [[u64; 8]; 2],
    terms: [f64; 6],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Answer {
    bounced: ShaderOutcome,
    reflected: ShaderOutcome,
    times: [f64; 2],
    out_of_range: u64,
}

impl ShaderOutcome {
    fn new(law: &Law, flights: [Flight; 2], [push, first, second, energy]: [f64; 4], effect: &Effect) -> Self {
        let mut terms = [push, first, second, effect.kinetic_energy_integral, effect.guard_energy, energy];
        if law.keeps_kinetic_energy {
            terms[3..].fill(0.0);
        }
        Self { flights: flights.map(bytemuck::cast), terms }
    }
}

/// Two balls of any size and speed that will probably meet. Some touch, rest, chatter or are blocked.
fn pair(law: &mut Law, index: u32, is_guarded: bool) -> [Flight; 2] {
    let mut random = Random::new(&[index.into()]);
    let pick = |random: &mut Random, powers: &[f64]| libm::exp10(powers[random.below(powers.len())] + random.unit());
    let meeting = pick(&mut random, &[-3.0, 1.0, 6.0]);
    let point = DVec2::new(random.unit().powi(9), random.unit().powi(9)) * law.size;
    let normal = (random.direction() * DVec2::new(1.0, pick(&mut random, &[0.0, -2.0]))).normalize();
    [(normal, 2 * index), (-normal, 2 * index + 1)].map(|(normal, id)| {
        let radius = pick(&mut random, &[-1.0, -1.0, -3.0]);
        let mass = pick(&mut random, &[0.0, -5.0, 7.0]);
        let velocity = (random.direction() - 0.9 * normal) * pick(&mut random, &[0.0, 0.0, -4.0, -101.0]);
        let image = IVec2::from(law.periodic) * (random.below(5) as i32 - 2);
        let place = point + normal * radius + law.shift(image);
        let flight = Flight::new(id, meeting, place, velocity, radius, mass);
        let start = meeting - pick(&mut random, &[-1.0, -4.0, -12.0, -30.0]).min(meeting);
        let velocity = flight.velocity_at(start, law.gravity).into();
        let [depth, guard] = [random.below(9), random.below(1 << Flight::GUARD_BITS) * usize::from(is_guarded)]
            .map(|count| count as f64);
        let flight = flight.with(&Motion::restarted(&flight.motion(), start, law.gravity, velocity, depth, guard));
        law.enrol(flight, (random.unit() - 0.5) * pick(&mut random, &[1.0, -4.0]))
    })
}

fn answer(law: &Law, [a, b]: &[Flight; 2]) -> Answer {
    let mut answer = Answer::zeroed();
    let start = a.time.max(b.time);
    let image = law.nearest_image(b.position_at(start, law.gravity) - a.position_at(start, law.gravity));
    let time = law.contact_time(a, b, image);
    if time.is_finite() {
        let (flights, effect) = law.collide(time, a, b, image);
        answer.times[0] = time;
        answer.bounced =
            ShaderOutcome::new(law, flights, [effect.virial, effect.stress[0], effect.stress[1], effect.loss], &effect);
    }
    let key = law.first_wall(a);
    if let (true, Partner::Wall(side)) = (key.time.is_finite(), Partner::from_code(key.partner)) {
        let (flight, effect) = law.reflect(&key, a, IVec2::ZERO);
        answer.times[1] = key.time;
        let terms = [effect.impulse, effect.push[1 - side.axis()], 0.0, -effect.loss];
        answer.reflected = ShaderOutcome::new(law, [flight, Flight::zeroed()], terms, &effect);
    }
    answer
}

/// Worlds that between them use all that the variant has.
fn worlds(variant: Variant) -> Vec<World> {
    let size = DVec2::new(37.3, 21.9);
    let plain = World { periodic: BVec2::splat(!variant.walled), ..World::walled(size) };
    let mut falling = World { gravity: 9.81, periodic: BVec2::new(true, !variant.walled), ..World::walled(size) };
    falling.walls[2].slide = if variant.walled { 0.4 } else { 0.0 };
    let lossy = [plain.clone().with_restitution(0.7), falling.with_restitution(0.1)];
    let rough = |(world, friction)| World { tangential_restitution: 0.3, ..World::with_friction(world, friction) };
    match variant {
        Variant { rough: true, .. } => lossy.into_iter().zip([0.2, f64::INFINITY]).map(rough).collect(),
        Variant { lossy: true, .. } => lossy.into_iter().chain([plain]).collect(),
        _ => vec![plain],
    }
}

/// The best arithmetic on which the probe's shader gives the CPU's bits, or else what is wrong with the last.
pub(super) fn choose(gpu: &Gpu, variant: Variant, source: impl Fn(Arithmetic) -> String) -> Result<Arithmetic, String> {
    let mut fault = String::new();
    for &arithmetic in Arithmetic::choices(&gpu.device) {
        match check(gpu, variant, &source(arithmetic)) {
            Ok(()) => return Ok(arithmetic),
            Err(reason) => fault = reason,
        }
    }
    Err(fault)
}

fn ask(gpu: &Gpu, kernel: &wgpu::ComputePipeline, law: &Law, pairs: &[[Flight; 2]]) -> crate::Result<Vec<Answer>> {
    let question = |pair: &[Flight; 2]| Question {
        flights: pair.map(bytemuck::cast),
        masses: pair.each_ref().map(|flight| law.mass(flight)),
    };
    let buffers = [
        gpu.filled(bytemuck::bytes_of(&ShaderLaw::from(law)), Usage::UNIFORM),
        gpu.filled(bytemuck::cast_slice(&pairs.iter().map(question).collect::<Vec<_>>()), Usage::STORAGE),
        gpu.buffer(u64::from(PAIRS) * size_of::<Answer>() as u64, Usage::STORAGE | Usage::COPY_SRC),
    ];
    gpu.run_once(kernel, &buffers.each_ref().map(|buffer| (buffer, buffer.size())), [PAIRS / WORKGROUP, 1]);
    let mut answers = vec![Answer::zeroed(); pairs.len()];
    gpu.download(&buffers[2], 0, bytemuck::cast_slice_mut(&mut answers)).map(|()| answers)
}

/// Runs `source`, which is the probe's shader, beside the CPU's law.
fn check(gpu: &Gpu, variant: Variant, source: &str) -> Result<(), String> {
    let compile = || Ok(compiled_aside(|| gpu.kernel(&gpu.module("probe", source), "probe", None)));
    let kernel = gpu.catching(compile).map_err(|error| error.to_string())?;
    for world in worlds(variant) {
        let mut law = Law::new(world, DVec2::new(0.3, -0.1));
        let pairs: Vec<_> = (0..PAIRS).map(|index| pair(&mut law, index, variant.lossy)).collect();
        let answers = gpu.catching(|| ask(gpu, &kernel, &law, &pairs)).map_err(|error| error.to_string())?;

        let in_range = pairs.iter().zip(&answers).filter(|(_, theirs)| theirs.out_of_range == 0);
        let agreements = in_range.map(|(pair, theirs)| {
            let ours = answer(&law, pair);
            [ours.times == theirs.times, ours.bounced == theirs.bounced, ours.reflected == theirs.reflected]
        });
        let agreements: Vec<_> = agreements.collect();
        if pairs.len() - agreements.len() > MOST_OUT_OF_RANGE {
            return Err(format!("its arithmetic takes only {} of {PAIRS} collisions", agreements.len()));
        }
        for (part, name) in ["contact times", "collisions", "wall collisions"].into_iter().enumerate() {
            let wrong = agreements.iter().filter(|agrees| !agrees[part]).count();
            if wrong > 0 {
                return Err(format!("its arithmetic differs from the CPU's in {wrong} of {PAIRS} {name}"));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Shader;
    use crate::testing::gpu;

    fn choose_with(old: &str, new: &str) -> Result<Arithmetic, String> {
        let variant = Variant::default();
        choose(&gpu(), variant, |arithmetic| Shader::Probe(variant, arithmetic).source().replace(old, new))
    }

    #[test]
    fn an_adapter_that_reorders_one_product_is_refused() {
        let old = "mul(mul(impact.reduced_mass, scale), impact.distance)";
        assert!(
            choose_with(old, "mul(impact.reduced_mass, mul(scale, impact.distance))").unwrap_err().contains("differs")
        );
    }

    #[test]
    fn hardware_that_rounds_wrongly_is_passed_over_for_integers() {
        assert_eq!(choose_with("Real(u32(bits),", "Real(u32(bits) | 1u,"), Ok(Arithmetic::Soft));
    }

    #[test]
    fn each_variant_passes_on_the_best_arithmetic() {
        let gpu = gpu();
        for variant in Variant::all() {
            assert_eq!(gpu.resident_arithmetic(variant).unwrap(), Arithmetic::choices(&gpu.device)[0], "{variant:?}");
        }
    }
}
