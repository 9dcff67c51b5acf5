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

    /// Asks for an object. Returns `None` if git has none that it can read; otherwise `finish` must follow.
    fn ask(&mut self, id: &ObjectId) -> Result<Option<Header>> {
        writeln!(self.child.stdin.as_mut().context("no pipe to git")?, "{id}")?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        match header.split_whitespace().collect::<Vec<_>>()[..] {
            [_, kind, size] => Ok(Some(Header {
                is_tree: kind == "tree",
                size: size.parse()?,
            })),
            [_, "missing"] => Ok(None),
            _ => bail!("git cannot read the object {id}"),
        }
    }

    /// A newline follows each object, so this fails if git stopped short.
    fn finish(&mut self, id: &ObjectId) -> Result<()> {
        self.answers
            .read_exact(&mut [0])
            .with_context(|| format!("the object {id} is damaged; `git fsck` says more"))
    }

    /// Lends an object to `read`, which need not read all of it.
    pub fn read<T>(
        &mut self,
        id: &ObjectId,
        read: impl FnOnce(Object<'_>) -> Result<T>,
    ) -> Result<T> {
        let Header { is_tree, size } = self
            .ask(id)?
            .with_context(|| format!("git cannot read the object {id}"))?;
        let mut content = (&mut self.answers).take(size);
        let answer = read(Object {
            is_tree,
            size,
            content: &mut content,
        });
        std::io::copy(&mut content, &mut std::io::sink())?;
        self.finish(id)?;
        answer
    }

    /// Reads an object of at most `limit` bytes.
    pub(super) fn read_up_to(mut self, id: &ObjectId, limit: u64) -> Result<Answer> {
        let Some(Header { size, .. }) = self.ask(id)? else {
            return Ok(Answer::Missing(self));
        };
        if size > limit {
            return Ok(Answer::TooLarge);
        }
        let mut bytes = Vec::with_capacity(size as usize);
        (&mut self.answers).take(size).read_to_end(&mut bytes)?;
        self.finish(id)?;
        Ok(Answer::Found(self, bytes))
    }
}

struct Header {
    is_tree: bool,
    size: u64,
}

/// What `read_up_to` found, with the reader if it can be used again. Ending git is cheaper than reading past a huge blob.
pub(super) enum Answer {
    Found(ObjectReader, Vec<u8>),
    Missing(ObjectReader),
    TooLarge,
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        // It may be in the middle of an object that nobody will read.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
