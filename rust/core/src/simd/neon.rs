//! [`Block`] on NEON, which every 64-bit Arm CPU has.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use bytemuck::cast;

use super::{Block, ByteSet, Kernel};

#[inline]
pub fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Neon>()
}

#[derive(Clone, Copy)]
struct Neon([uint8x16_t; 4]);

impl Neon {
    /// One bit for each byte that `test` turns into all ones.
    #[inline(always)]
    fn mask(self, test: impl Fn(uint8x16_t) -> uint8x16_t) -> u64 {
        // SAFETY: NEON is part of the target, and these intrinsics touch no memory.
        unsafe {
            let weights = cast([0x8040_2010_0804_0201_u64; 2]);
            let [a, b, c, d] = self.0.map(|quarter| vandq_u8(test(quarter), weights));
            let sums = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
        }
    }
}

impl Block for Neon {
    #[inline(always)]
    fn load(bytes: &[u8; 64]) -> Self {
        Self(cast(*bytes))
    }

    #[inline(always)]
    fn to_array(self) -> [u8; 64] {
        cast(self.0)
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u64 {
        // SAFETY: as in `mask`.
        self.mask(|quarter| unsafe { vceqq_u8(quarter, vdupq_n_u8(byte)) })
    }

    #[inline(always)]
    fn any_of(self, bits: u8) -> u64 {
        // SAFETY: as in `mask`.
        self.mask(|quarter| unsafe { vtstq_u8(quarter, vdupq_n_u8(bits)) })
    }

    #[inline(always)]
    fn within(self, set: &ByteSet) -> u64 {
        let columns = uint8x16x2_t(cast(set.columns[0]), cast(set.columns[1]));
        let row_bits = cast([0x8040_2010_0804_0201_u64; 2]);
        // SAFETY: as in `mask`.
        self.mask(|quarter| unsafe {
            let column = vsliq_n_u8::<4>(quarter, vshrq_n_u8::<7>(quarter));
            vtstq_u8(
                vqtbl2q_u8(columns, column),
                vqtbl1q_u8(row_bits, vshrq_n_u8::<4>(quarter)),
            )
        })
    }

    #[inline(always)]
    fn equal_words(words: &[u32; 8], wanted: u32) -> u32 {
        let [low, high]: [uint32x4_t; 2] = cast(*words);
        // SAFETY: as in `mask`.
        unsafe {
            let wanted = vdupq_n_u32(wanted);
            let equal = vuzp1q_u16(cast(vceqq_u32(low, wanted)), cast(vceqq_u32(high, wanted)));
            vaddvq_u16(vandq_u16(equal, cast([1_u16, 2, 4, 8, 16, 32, 64, 128]))).into()
        }
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; 128]) -> Self {
        let [a, b, c, d, e, f, g, h]: [uint8x16_t; 8] = cast(*table);
        let low = uint8x16x4_t(a, b, c, d);
        let high = uint8x16x4_t(e, f, g, h);
        // SAFETY: as in `mask`.
        Self(self.0.map(|quarter| unsafe {
            vqtbx4q_u8(
                vqtbl4q_u8(low, quarter),
                high,
                vsubq_u8(quarter, vdupq_n_u8(64)),
            )
        }))
    }
}
