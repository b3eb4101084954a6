//! Vector instructions behind safe functions, chosen at run time.
//!
//! An algorithm is written once, as a [`Kernel`] over [`Block`]. Everything that it calls must be
//! `#[inline(always)]` to be compiled for the chosen instruction set.
//!
//! With AVX2, English is 2.8 times as fast as with the plain code, and CJK twice.

#[cfg(target_arch = "x86_64")]
mod avx2;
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

/// Sixty-four bytes. In a mask, bit `i` stands for byte `i`.
pub trait Block: Copy {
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

    /// `base` plus each of `words` and of `bytes`.
    #[inline(always)]
    fn add_eight(base: u32, words: [u32; 8], bytes: &[u8; 8]) -> [u32; 8] {
        std::array::from_fn(|lane| base.wrapping_add(words[lane] + u32::from(bytes[lane])))
    }

    /// The [`mix`] of each pair.
    #[inline(always)]
    fn mix_four(pairs: [[u64; 2]; 4], seeds: [u64; 3]) -> [u64; 4] {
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
    #[cfg(target_arch = "x86_64")]
    return avx2::run(kernel).unwrap_or_else(run_scalar);
    #[cfg(target_arch = "aarch64")]
    return neon::run(kernel);
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    return run_scalar(kernel);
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

/// Writes `base` plus the place of each set bit, and gives their number. Each byte of the mask
/// takes one fixed write, which beats a loop that is hard to predict.
#[inline(always)]
pub fn write_places<B: Block>(mask: u64, base: u32, out: &mut [u32; 64]) -> usize {
    for first in (0..64).step_by(8) {
        let gaps = &GAPS[usize::from((mask >> first) as u8)];
        let before = (mask & low_bits(first)).count_ones() as usize;
        let lanes = std::array::from_fn(|lane| (first + lane) as u32);
        out[before..before + 8].copy_from_slice(&B::add_eight(base, lanes, gaps));
    }
    mask.count_ones() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy)]
    struct EveryOperation<'a>(&'a [u8; 64], &'a [u8; 128], &'a ByteSet, u8);

    impl Kernel for EveryOperation<'_> {
        type Output = ([u64; 4], [u8; 64], u32, [u64; 4]);
        fn run<B: Block>(self) -> Self::Output {
            let Self(bytes, table, set, byte) = self;
            let block = B::load(bytes);
            let masks = [
                block.equal(bytes[7]),
                block.any_of(byte),
                block.within(set),
                block.continuations(),
            ];
            let seeds = bytemuck::pod_read_unaligned(&table[..24]);
            let mixed = B::mix_four(bytemuck::cast(*bytes), seeds);
            let mut places = [0; 64];
            let count = write_places::<B>(masks[1], 1000, &mut places);
            assert!(
                (0..64)
                    .filter(|place| masks[1] >> place & 1 != 0)
                    .eq(places[..count].iter().map(|place| place - 1000))
            );
            let words = std::array::from_fn(|lane| u32::from(bytes[lane] % 3) << 15);
            (
                masks,
                block.look_up(table).to_array(),
                B::equal_words(&words, 1 << 16),
                mixed,
            )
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
            let kernel = EveryOperation(&bytes, &table, &set, random.u8(..));
            assert_eq!(dispatch(kernel), kernel.run::<Scalar>());

            let long: Vec<u8> = (0..random.usize(..200)).map(|_| random.u8(..)).collect();
            let from = random.usize(..=long.len());
            let expected = (from..long.len()).find(|&at| members[usize::from(long[at])]);
            assert_eq!(set.find(&long, from), expected);
        }
    }
}
