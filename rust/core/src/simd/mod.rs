//! Vector instructions behind safe functions, chosen at run time.
//!
//! An algorithm is written once, as a [`Kernel`] over [`Block`]. Everything that it calls must be
//! `#[inline(always)]` to be compiled for the chosen instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod byte_set;
mod memory;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scalar;

pub use byte_set::ByteSet;
pub use memory::{Pages, ask_for_huge_pages, prefetch};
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
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// Removes the lowest set bit and gives its place, or 64 if there is none.
#[inline(always)]
pub fn pop_lowest(mask: &mut u64) -> usize {
    let place = mask.trailing_zeros();
    *mask &= mask.wrapping_sub(1);
    place as usize
}

/// Writes `base` plus the place of each set bit, and gives their number. Each byte of the mask
/// takes one fixed write, which beats a loop that is hard to predict.
#[inline(always)]
pub fn write_places(mask: u64, base: u32, out: &mut [u32; 64]) -> usize {
    static PLACES: [[u32; 8]; 256] = {
        let (mut places, mut byte) = ([[0; 8]; 256], 0);
        while byte < 256 {
            let (mut rest, mut nth) = (byte as u32, 0);
            while rest != 0 {
                places[byte][nth] = rest.trailing_zeros();
                (rest, nth) = (rest & (rest - 1), nth + 1);
            }
            byte += 1;
        }
        places
    };
    let mut count = 0;
    for (nth, byte) in mask.to_le_bytes().into_iter().enumerate() {
        let (places, first) = (PLACES[usize::from(byte)], base + 8 * nth as u32);
        out[count..count + 8].iter_mut().zip(places).for_each(|(to, place)| *to = first + place);
        count += byte.count_ones() as usize;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy)]
    struct EveryOperation<'a>(&'a [u8; 64], &'a [u8; 128], &'a ByteSet, u8);

    impl Kernel for EveryOperation<'_> {
        type Output = ([u64; 3], [u8; 64], u32);
        fn run<B: Block>(self) -> Self::Output {
            let Self(bytes, table, set, byte) = self;
            let block = B::load(bytes);
            let masks = [block.equal(bytes[7]), block.any_of(byte), block.within(set)];
            let words = std::array::from_fn(|lane| u32::from(bytes[lane] % 3) << 15);
            (masks, block.look_up(table).to_array(), B::equal_words(&words, 1 << 16))
        }
    }

    #[test]
    fn vector_operations_equal_scalar_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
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
