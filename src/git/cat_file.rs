//! A conversation with `git cat-file --batch`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout};

use anyhow::{Context, Result, bail};

use super::program::Git;
use crate::model::ObjectId;

/// A running `git cat-file --batch`.
pub struct ObjectReader {
    child: Child,
    answers: BufReader<ChildStdout>,
}

/// One object's content, as it comes from git.
pub struct Object<'a> {
    pub is_tree: bool,
    pub size: u64,
    pub content: &'a mut dyn BufRead,
}

impl ObjectReader {
    pub(super) fn start(git: Git) -> Result<Self> {
        let mut child = git.converse()?;
        let answers = BufReader::new(child.stdout.take().context("no pipe from git")?);
        Ok(Self { child, answers })
    }

    /// Lends an object to `read`, which need not read all of it.
    pub fn read<T>(
        &mut self,
        id: &ObjectId,
        read: impl FnOnce(Object<'_>) -> Result<T>,
    ) -> Result<T> {
        writeln!(self.child.stdin.as_mut().context("no pipe to git")?, "{id}")?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let [_, kind, size] = header.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("git cannot read the object {id}");
        };
        let size = size.parse()?;
        let mut content = (&mut self.answers).take(size);
        let answer = read(Object {
            is_tree: kind == "tree",
            size,
            content: &mut content,
        });
        std::io::copy(&mut content, &mut std::io::sink())?;
        // A newline follows each object, so this also fails if git stopped short.
        self.answers
            .read_exact(&mut [0])
            .with_context(|| format!("git cannot read the object {id}"))?;
        answer
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
