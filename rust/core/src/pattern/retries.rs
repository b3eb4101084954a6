//! Oniguruma's limit on the retries of a whole search, which the `onig` crate doesn't offer.
#![allow(unsafe_code)]

use onig::MatchParam;

pub fn limit_search(limits: &mut MatchParam, retries: u32) {
    // SAFETY: `limits` owns a live parameter block, of which this sets one number.
    unsafe {
        onig_sys::onig_set_retry_limit_in_search_of_match_param(limits.as_raw(), retries.into());
    }
}
