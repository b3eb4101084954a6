//! Vector instructions behind safe functions, chosen at run time.
//!
//! An algorithm is written once, as a [`Kernel`] over [`Block`]. Everything that it calls must be
//! `#[inline(always)]` to be compiled for the chosen instruction set.
//!
//! With AVX2, English is 2.8 times as fast as with the plain code, and CJK twice. AVX-512 adds 6%
//! to byte-level models on an Intel Ice Lake.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod byte_set;
mod memory;
mod mix;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scalar;

pub use byte_set::ByteSet;
pub use memory::{Pages, Wrapped, ask_for_huge_pages, prefetch};
pub use mix::mix;
pub use scalar::Scalar;

use crate::Span;

/// Sixty-four bytes. In a mask, bit `i` stands for byte `i`.
pub trait Block: Copy {
    /// How many words of 32 bits a loop should take in one turn.
    const WORDS: usize = 8;

    fn load(bytes: &[u8; 64]) -> Self;
    fn to_array(self) -> [u8; 64];
    fn equal(self, byte: u8) -> u64;
    /// The bytes that have any of `bits` set.
    fn any_of(self, bits: u8) -> u64;
    fn within(self, set: &ByteSet) -> u64;
    /// Each ASCII byte's entry in `table`, and zero for the other bytes.
    fn look_up(self, table: &[u8; 128]) -> Self;

    /// A bit for each of `words` that is `wanted`.
    fn equal_words(words: &[u32; 8], wanted: u32) -> u32;

    /// For a loop whose body is a vector's worth of work. Where the CPU can gather, the compiler
    /// would rather put a turn in each lane, and gather what lies side by side.
    #[inline(always)]
    fn one_turn_at_a_time() {}

    /// The lowest of the first `count` words, or of all if there are fewer.
    #[inline(always)]
    fn lowest(words: &[u32; 16], count: usize) -> u32 {
        const HIDDEN: [[u32; 16]; 2] = [[0; 16], [u32::MAX; 16]];
        let hidden = &HIDDEN.as_flattened()[16 - count.min(16)..][..16];
        let lanes = words.iter().zip(hidden);
        lanes.fold(u32::MAX, |lowest, (word, hidden)| lowest.min(word | hidden))
    }

    /// The bytes of each span of `text`, made up to sixteen with 0xFF, or only 0xFF for a span of
    /// sixteen or more. `None` unless the CPU can do that for these spans in one go.
    #[inline(always)]
    fn short_words(_text: &[u8], _spans: &[Span; 8]) -> Option<[[u8; 16]; 8]> {
        None
    }

    /// Writes the first `lengths` bytes of each word end to end, and gives their number.
    #[inline(always)]
    fn pack_bytes(words: &[u32; 64], lengths: &[u32; 64], out: &mut [u8; 320]) -> usize {
        let mut written = 0;
        for (word, &length) in words.iter().zip(lengths) {
            out[usize::from(written as u8)..][..4].copy_from_slice(&word.to_le_bytes());
            written += length as usize;
        }
        written
    }

    /// `base` plus each of `words` and of `bytes`.
    #[inline(always)]
    fn add_eight(base: u32, words: [u32; 8], bytes: &[u8; 8]) -> [u32; 8] {
        std::array::from_fn(|lane| base.wrapping_add(words[lane] + u32::from(bytes[lane])))
    }

    /// Writes `base` plus the place of each set bit, and gives their number. Each byte of the mask
    /// takes one fixed write, which beats a loop that is hard to predict.
    #[inline(always)]
    fn write_places(mask: u64, base: u32, out: &mut [u32; 64]) -> usize {
        for first in (0..64).step_by(8) {
            let gaps = &GAPS[usize::from((mask >> first) as u8)];
            let before = (mask & low_bits(first)).count_ones() as usize;
            let lanes = std::array::from_fn(|lane| (first + lane) as u32);
            out[before..before + 8].copy_from_slice(&Self::add_eight(base, lanes, gaps));
        }
        mask.count_ones() as usize
    }

    /// The [`mix`] of each pair.
    #[inline(always)]
    fn mix_eight(pairs: [[u64; 2]; 8], seeds: [u64; 3]) -> [u64; 8] {
        pairs.map(|pair| mix(pair, seeds))
    }

    /// The first 64 bytes, made up with zeros if there are fewer.
    #[inline(always)]
    fn load_padded(bytes: &[u8]) -> Self {
        if let Some(block) = bytes.first_chunk() {
            return Self::load(block);
        }
        let mut block = [0; 64];
        if !bytes.is_empty() {
            block[..bytes.len()].copy_from_slice(bytes);
        }
        Self::load(&block)
    }

    /// The bytes that continue a UTF-8 character.
    #[inline(always)]
    fn continuations(self) -> u64 {
        self.any_of(0x80) & !self.any_of(0x40)
    }
}

pub trait Kernel {
    type Output;
    fn run<B: Block>(self) -> Self::Output;
}

/// Runs `kernel` on the best instruction set that this CPU has.
#[inline]
pub fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    #[cfg(all(test, target_arch = "x86_64"))]
    if tests::skips_avx512() {
        return avx2::run(kernel).unwrap_or_else(run_scalar);
    }
    #[cfg(target_arch = "x86_64")]
    return avx512::run(kernel)
        .or_else(avx2::run)
        .unwrap_or_else(run_scalar);
    #[cfg(target_arch = "aarch64")]
    return neon::run(kernel);
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    return run_scalar(kernel);
}

/// The body of an instruction set's `run`: the kernel on `$block`, compiled for the `$feature`s, or
/// the kernel back if the CPU lacks any. It asks once, since a short text takes a dozen kernels.
#[cfg(target_arch = "x86_64")]
macro_rules! run_with_features {
    ($block:ty, $kernel:expr, $($feature:tt),+) => {{
        use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
        const YES: u8 = 1;
        const NO: u8 = 2;
        static ANSWER: AtomicU8 = AtomicU8::new(0);
        #[cold]
        fn ask() -> bool {
            let is_supported = $(is_x86_feature_detected!($feature))&&+;
            ANSWER.store(if is_supported { YES } else { NO }, Relaxed);
            is_supported
        }
        $(#[target_feature(enable = $feature)])+
        fn compiled<K: Kernel>(kernel: K) -> K::Output {
            kernel.run::<$block>()
        }
        let answer = ANSWER.load(Relaxed);
        if answer == YES || answer != NO && ask() {
            // SAFETY: the CPU has each feature that `compiled` enables.
            Ok(unsafe { compiled($kernel) })
        } else {
            Err($kernel)
        }
    }};
}
#[cfg(target_arch = "x86_64")]
use run_with_features;

/// What `kernel` gives on each instruction set that this CPU has, the plain code first.
#[cfg(test)]
pub fn on_every_set<K: Kernel>(kernel: impl Fn() -> K) -> Vec<K::Output> {
    let mut outputs = vec![kernel().run::<Scalar>(), dispatch(kernel())];
    #[cfg(target_arch = "x86_64")]
    outputs.extend(
        [avx2::run(kernel()), avx512::run(kernel())]
            .into_iter()
            .flatten(),
    );
    outputs
}

#[cfg(not(target_arch = "aarch64"))]
#[inline(never)]
fn run_scalar<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Scalar>()
}

/// Lets the compiler use the best instruction set for plain code.
#[inline]
pub fn vectorized<R>(code: impl FnOnce() -> R) -> R {
    struct Plain<F>(F);
    impl<R, F: FnOnce() -> R> Kernel for Plain<F> {
        type Output = R;
        #[inline(always)]
        fn run<B: Block>(self) -> R {
            (self.0)()
        }
    }
    dispatch(Plain(code))
}

/// Marks the branch that calls it as rare.
#[cold]
#[inline(always)]
pub fn cold() {}

/// A mask of the lowest `count` bits.
#[inline(always)]
pub fn low_bits(count: usize) -> u64 {
    if count >= 64 {
        u64::MAX
    } else {
        (1 << count) - 1
    }
}

/// Removes the lowest set bit and gives its place, or 64 if there is none.
#[inline(always)]
pub fn pop_lowest(mask: &mut u64) -> usize {
    let place = mask.trailing_zeros();
    *mask &= mask.wrapping_sub(1);
    place as usize
}

/// The bits of `runs` from each of `seeds` to the end of its run.
#[inline(always)]
pub fn fill(seeds: u64, runs: u64) -> u64 {
    let seeds = seeds & runs;
    (runs.wrapping_add(seeds) ^ runs | seeds) & runs
}

/// The places of the set bits, from the lowest.
#[inline(always)]
pub fn places(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || (mask != 0).then(|| pop_lowest(&mut mask) % 64))
}

/// By byte: the place of each set bit, less the number of those before it.
static GAPS: [[u8; 8]; 256] = {
    let mut gaps = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let mut rest = byte as u8;
        let mut lane = 0;
        while rest != 0 {
            gaps[byte][lane] = (rest.trailing_zeros() as usize - lane) as u8;
            rest = rest & (rest - 1);
            lane += 1;
        }
        byte += 1;
    }
    gaps
};

#[cfg(test)]
mod tests {
    use super::*;

    /// True for about half of a thread's calls, so that one CPU tests both of its sets.
    #[cfg(target_arch = "x86_64")]
    pub fn skips_avx512() -> bool {
        use std::cell::RefCell;
        thread_local!(static RANDOM: RefCell<fastrand::Rng> = fastrand::Rng::with_seed(0).into());
        RANDOM.with_borrow_mut(fastrand::Rng::bool)
    }

    #[derive(Clone, Copy)]
    struct EveryOperation<'a> {
        bytes: &'a [u8; 64],
        table: &'a [u8; 128],
        set: &'a ByteSet,
        byte: u8,
    }

    impl Kernel for EveryOperation<'_> {
        type Output = Vec<u64>;
        fn run<B: Block>(self) -> Vec<u64> {
            let Self {
                bytes,
                table,
                set,
                byte,
            } = self;
            let block = B::load(bytes);
            let mut found = vec![
                block.equal(bytes[7]),
                block.any_of(byte),
                B::load_padded(&bytes[..usize::from(byte % 65)]).within(set),
                block.continuations(),
            ];
            let mut places = [0; 64];
            let count = B::write_places(found[1], 1000, &mut places);
            let expected = (0..64).filter(|place| found[1] >> place & 1 != 0);
            assert!(expected.eq(places[..count].iter().map(|place| place - 1000)));

            found.extend(block.look_up(table).to_array().map(u64::from));
            let seeds = bytemuck::pod_read_unaligned(&bytes[..24]);
            found.extend(B::mix_eight(bytemuck::cast(*table), seeds));
            let words = std::array::from_fn(|lane| u32::from(bytes[lane] % 3) << 15);
            found.push(B::equal_words(&words, 1 << 16).into());
            let words: [u32; 16] = bytemuck::cast(*bytes);
            found.push(B::lowest(&words, usize::from(byte % 20)).into());
            let words = std::array::from_fn(|lane| words[lane % 16]);
            let lengths = bytes.map(|byte| u32::from(byte % 4) + 1);
            let mut packed = [0; _];
            let count = B::pack_bytes(&words, &lengths, &mut packed);
            found.extend(packed[..count].iter().copied().map(u64::from));
            found
        }
    }

    #[test]
    fn vector_operations_equal_scalar_ones() {
        let mut random = crate::testing::seeded();
        for _ in 0..crate::testing::scaled(2000) {
            let bytes = std::array::from_fn(|_| random.u8(..));
            let table = std::array::from_fn(|_| random.u8(..));
            let members: [bool; 256] = std::array::from_fn(|_| random.u8(..) < 20);
            let set = ByteSet::new(|byte| members[usize::from(byte)]);
            let kernel = EveryOperation {
                bytes: &bytes,
                table: &table,
                set: &set,
                byte: random.u8(..),
            };
            let outputs = on_every_set(|| kernel);
            assert!(outputs.iter().all(|output| *output == outputs[0]));

            let long: Vec<u8> = (0..random.usize(..200)).map(|_| random.u8(..)).collect();
            let from = random.usize(..=long.len());
            let expected = (from..long.len()).find(|&at| members[usize::from(long[at])]);
            assert_eq!(set.find(&long, from), expected);
            let range = from..random.usize(from..=long.len());
            let expected = range.clone().filter(|&at| members[usize::from(long[at])]);
            assert!(set.places(&long, range.clone()).eq(expected.clone()));
            assert!(set.places(&long, range).rev().eq(expected.rev()));
        }
    }
}
