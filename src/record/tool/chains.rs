//! Takes the chains of callers out of callgrind's files, where the user did not ask for them.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use bstr::io::BufReadExt;

use crate::parse::decompressed;
use crate::record::Settings;
use crate::source::symbol::Symbol;
use crate::store::Run;

/// What `--keep` leaves: the files of all threads and processes, one after the other. Other tools
/// take each chain of callers for a function of its own.
pub fn kept_file(run: &Run, settings: &Settings) -> io::Result<Vec<u8>> {
    // Only a program that cargo built has a cargo profile.
    let is_built = run.record.circumstances().profile.is_some();
    let drops_callers = settings.records_stacks_unasked(is_built);
    let mut bytes = Vec::new();
    for name in &run.record.files {
        let mut file = decompressed(File::open(run.folder.join(name))?)?;
        if drops_callers {
            copy_without_callers(file, &mut bytes)?;
        } else {
            file.read_to_end(&mut bytes)?;
        }
    }
    Ok(bytes)
}

/// Rewrites a plain file.
pub fn drop_from(path: &Path) -> io::Result<()> {
    let input = File::open(path)?;
    fs::remove_file(path)?;
    let mut output = BufWriter::new(File::create(path)?);
    copy_without_callers(input, &mut output)?;
    output.flush()
}

fn copy_without_callers(input: impl Read, output: &mut impl Write) -> io::Result<()> {
    io::BufReader::new(input).for_byte_line(|line| {
        output.write_all(without_callers(line))?;
        output.write_all(b"\n")?;
        Ok(true)
    })
}

/// Turns `fn=(7) fib'2'main` into `fn=(7) fib'2`.
fn without_callers(line: &[u8]) -> &[u8] {
    let names_function = [&b"fn="[..], b"cfn=", b"jfn="]
        .iter()
        .any(|key| line.starts_with(key));
    match str::from_utf8(line) {
        Ok(text) if names_function => Symbol::without_callers(text).as_bytes(),
        _ => line,
    }
}

#[cfg(test)]
mod tests {
    use super::without_callers;

    #[test]
    fn callers_go_and_levels_stay() {
        for (line, expected) in [
            ("fn=(7) fib'2'main'(below main)", "fn=(7) fib'2"),
            (
                "cfn=(8) m::ch::<'>'>'0x0000000000001234",
                "cfn=(8) m::ch::<'>'>",
            ),
            ("cmd: it's", "cmd: it's"),
        ] {
            assert_eq!(without_callers(line.as_bytes()), expected.as_bytes());
        }
    }
}
