//! Finds credentials in a file of any size and encoding, in bounded memory.

use std::collections::HashSet;
use std::io::{self, BufRead, Read};

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::Secret;

const PIECE_BYTES: u64 = 4 << 20;
/// A piece runs on to the end of its line, if that is this near. Otherwise this much is read twice.
const SEAM_BYTES: usize = 16 << 10;

/// Returns each distinct finding once. Nothing is taken for binary: any bytes may be UTF-8 or UTF-16.
pub fn find_in_stream(mut reader: impl BufRead) -> io::Result<Vec<Secret>> {
    let encodings = [UTF_8, UTF_16LE, UTF_16BE];
    let mut lines_before = [0; 3];
    let mut secrets = Vec::new();
    let mut seen = HashSet::new();
    let mut piece = Vec::new();
    while read_piece(&mut reader, &mut piece)? {
        let ends_a_line = piece.ends_with(b"\n") || piece.ends_with(b"\n\0");
        let seam = if ends_a_line {
            piece.len()
        } else {
            piece.len().saturating_sub(SEAM_BYTES)
        };
        // Every credential is ASCII, which has a zero byte in each unit of UTF-16.
        let readings = if piece.contains(&0) {
            encodings.len()
        } else {
            1
        };
        for (encoding, lines_before) in encodings.iter().zip(&mut lines_before).take(readings) {
            let (text, _) = encoding.decode_without_bom_handling(&piece);
            for secret in super::find(&text) {
                if seen.insert(secret.value.clone()) {
                    secrets.push(Secret {
                        line: *lines_before + secret.line,
                        ..secret
                    });
                }
            }
            *lines_before += text.matches('\n').count();
        }
        piece.drain(..seam);
    }
    Ok(secrets)
}

/// Appends the next piece, and tells whether there was one.
fn read_piece(reader: &mut impl BufRead, piece: &mut Vec<u8>) -> io::Result<bool> {
    if reader.by_ref().take(PIECE_BYTES).read_to_end(piece)? == 0 {
        return Ok(false);
    }
    reader
        .by_ref()
        .take(SEAM_BYTES as u64)
        .read_until(b'\n', piece)?;
    // The next piece must start on a whole unit of UTF-16.
    if piece.len() % 2 == 1 {
        reader.by_ref().take(1).read_to_end(piece)?;
    }
    Ok(true)
}
