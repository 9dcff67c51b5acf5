//! Passes a command's output on as it comes, and reads it for failures on the way.

use std::io::{self, Read, Write};
use std::process::Child;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::interrupts::Watch;
use super::runners::Digest;
use super::streams::Readers;
use crate::secrets;

/// The rest of a longer line is passed on and not looked at.
const MAX_LINE_BYTES: usize = 4096;
/// How long output is awaited from processes that the command left behind.
const LINGER: Duration = Duration::from_millis(500);

/// Where a command's output goes.
pub struct Outputs<'a> {
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
}

#[derive(Clone, Copy)]
enum Stream {
    Stdout,
    Stderr,
}

struct Chunk {
    stream: Stream,
    bytes: Vec<u8>,
}

/// One of the two streams on its way through.
struct Channel<'a> {
    output: &'a mut dyn Write,
    unfinished_line: Vec<u8>,
    secrets: &'a [String],
}

impl Channel<'_> {
    fn take(&mut self, bytes: &[u8], digest: &mut Digest) -> io::Result<()> {
        self.output.write_all(bytes)?;
        self.output.flush()?;
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let room = MAX_LINE_BYTES - self.unfinished_line.len();
            self.unfinished_line.extend(&piece[..piece.len().min(room)]);
            if matches!(piece.last(), Some(b'\n' | b'\r')) {
                self.finish_line(digest);
            }
        }
        Ok(())
    }

    fn finish_line(&mut self, digest: &mut Digest) {
        let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(&self.unfinished_line))
            .to_string();
        // A command that fails often repeats what it was given.
        digest.feed(&secrets::mask_values(&plain, self.secrets));
        self.unfinished_line.clear();
    }
}

fn read_in_background(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    chunks: SyncSender<Chunk>,
) {
    let Some(mut pipe) = pipe else { return };
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if chunks
                .send(Chunk {
                    stream,
                    bytes: buffer[..length].to_vec(),
                })
                .is_err()
            {
                break;
            }
        }
    });
}

/// Relays until the command has ended, or our own reader has gone. The pipes then close, so the command sees
/// the closed pipe that we saw.
pub fn until_the_end(
    child: &mut Child,
    readers: Readers,
    outputs: Outputs<'_>,
    secrets: &[String],
    interrupts: &mut Watch,
) -> io::Result<Digest> {
    let (sender, chunks) = mpsc::sync_channel(16);
    read_in_background(Some(readers.stdout), Stream::Stdout, sender.clone());
    read_in_background(readers.stderr, Stream::Stderr, sender);
    let mut stdout = Channel {
        output: outputs.stdout,
        unfinished_line: Vec::new(),
        secrets,
    };
    let mut stderr = Channel {
        output: outputs.stderr,
        unfinished_line: Vec::new(),
        secrets,
    };
    let mut digest = Digest::default();
    let mut lingered = Duration::ZERO;
    while lingered < LINGER {
        interrupts.pass_on(child);
        let has_ended = child.try_wait()?.is_some();
        let waiting_since = Instant::now();
        let received = chunks.recv_timeout(Duration::from_millis(50));
        // Time spent writing to a slow reader does not count, or the end of the output would be cut.
        if has_ended {
            lingered += waiting_since.elapsed().max(Duration::from_millis(1));
        }
        match received {
            Ok(Chunk { stream, bytes }) => {
                let taken = match stream {
                    Stream::Stdout => stdout.take(&bytes, &mut digest),
                    Stream::Stderr => stderr.take(&bytes, &mut digest),
                };
                if taken.is_err() {
                    interrupts.seen = true;
                    break;
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) if has_ended => break,
            Err(RecvTimeoutError::Disconnected) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
    stdout.finish_line(&mut digest);
    stderr.finish_line(&mut digest);
    Ok(digest)
}
