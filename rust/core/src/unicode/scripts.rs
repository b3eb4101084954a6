//! The script of a character, as of Unicode 9.

use once_cell::race::OnceBox;

static RANGES: OnceBox<Vec<(u32, u32, &str)>> = OnceBox::new();

fn read_ranges() -> Vec<(u32, u32, &'static str)> {
    let mut ranges = Vec::new();
    for line in include_str!("scripts.txt").lines().skip(1) {
        let mut fields = line.split(' ');
        let script = fields.next().unwrap_or_default();
        ranges.extend(fields.filter_map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let [first, last] = [first, last].map(|hex| u32::from_str_radix(hex, 16).ok());
            Some((first?, last?, script))
        }));
    }
    ranges.sort_unstable();
    ranges
}

/// The script's name, if the character has one.
#[inline]
pub fn script_of(character: char) -> Option<&'static str> {
    match character {
        'A'..='Z' | 'a'..='z' => Some("Latin"),
        ..'\u{80}' => Some("Common"),
        _ => in_ranges(character),
    }
}

fn in_ranges(character: char) -> Option<&'static str> {
    let ranges = RANGES.get_or_init(|| Box::new(read_ranges()));
    let code = u32::from(character);
    let &(first, _, script) = ranges.get(ranges.partition_point(|&(_, last, _)| last < code))?;
    (first <= code).then_some(script)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ascii_has_the_scripts_of_the_table() {
        assert!(('\0'..'\u{80}').all(|character| script_of(character) == in_ranges(character)));
    }
}
