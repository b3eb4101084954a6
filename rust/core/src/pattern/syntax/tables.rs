//! Oniguruma's own Unicode tables, which the `onig` crate doesn't offer. With them a class holds
//! the same characters here as there, whatever the version.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};

use once_cell::race::OnceBox;
use onig_sys::{OnigEncodingUTF8, onig_get_default_case_fold_flag};

use super::CharSet;

/// The characters of `\p{name}`.
pub fn property(name: &str) -> Option<CharSet> {
    let encoding = &raw mut OnigEncodingUTF8;
    let name = name.as_bytes().as_ptr_range();
    let mut table = std::ptr::null();
    // SAFETY: Nothing writes to the encoding's functions. The first only reads the name. For a
    // property that it has found, the second points `table` at a static count of ranges, which the
    // first and last code point of each range follow.
    let bounds = unsafe {
        let find = (*encoding).property_name_to_ctype?;
        let property = find(encoding, name.start.cast_mut(), name.end.cast_mut());
        let status =
            (*encoding).get_ctype_code_range?(property.try_into().ok()?, &mut 0, &mut table);
        (status == 0).then(|| std::slice::from_raw_parts(table.add(1), 2 * *table as usize))?
    };
    let ranges = bounds.chunks(2).map(|pair| pair[0]..pair[1] + 1);
    Some(CharSet::new(ranges))
}

/// A character, and one or several that it matches when case is ignored.
pub struct Fold {
    pub from: u32,
    pub to: Vec<u32>,
}

pub fn case_folds() -> &'static [Fold] {
    unsafe extern "C" fn add(from: u32, to: *mut u32, count: c_int, folds: *mut c_void) -> c_int {
        // SAFETY: Oniguruma passes `count` code points, and the list that it was lent below.
        unsafe {
            let to = std::slice::from_raw_parts(to, count as usize).to_vec();
            (*folds.cast::<Vec<Fold>>()).push(Fold { from, to });
        }
        0
    }
    static FOLDS: OnceBox<Vec<Fold>> = OnceBox::new();
    FOLDS.get_or_init(|| {
        let mut folds = Vec::<Fold>::new();
        // SAFETY: Nothing writes to the encoding's functions. This one reads static tables, and
        // calls `add` only before it returns.
        unsafe {
            let for_each = OnigEncodingUTF8.apply_all_case_fold;
            let flag = onig_get_default_case_fold_flag();
            for_each.expect("UTF-8 has cases")(flag, Some(add), (&raw mut folds).cast());
        }
        Box::new(folds)
    })
}
