//! How a text's count changes when its end moves.
//!
//! Two texts that share a cut point have the same tokens up to it, so only what follows is encoded.

use super::call::Call;
use crate::Result;
use crate::encoder::CutPoints;
use crate::words::{Detail, Tokens};

pub fn count(call: &Call<'_>, text: &str, end: usize) -> Result<Option<isize>> {
    let plan = call.plan();
    if !plan.is_repeatable() || !call.adds_constant(text.into())? {
        return Ok(None);
    }
    // Inside a piece, Unigram's path depends on the score of all that came before.
    let carries_score = plan.words().runner().carried().is_some();
    let cut = CutPoints::new(plan).shortly_before(text, end);
    let Some(cut) = cut.filter(|cut| !(carries_score && cut.is_inside_piece)) else {
        return Ok(None);
    };
    let mut tokens = Tokens::default();
    tokens.ids.reserve(128);
    call.write(Detail::Ids, &mut tokens, |writer| {
        writer.push_rest(&text[..end], cut.at)?;
        writer.end_row();
        writer.push_rest(text, cut.at)
    })?;
    let shorter = tokens.row_ends[0];
    let longer = tokens.ids.len() - shorter;
    Ok(Some(longer as isize - shorter as isize))
}
