//! A file system in memory.
//!
//! Its locks are async ones. Without std the other kind is a critical section, which should not
//! last for the copy of a file.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use super::{
    Error, ErrorKind, File, FileSystem, Metadata, OpenOptions, Read, Result, Seek, SeekFrom, Write,
};
use crate::sync::Mutex;

type Content = Arc<Mutex<Vec<u8>>>;

#[derive(Clone)]
enum Node {
    File(Content),
    Directory,
}

/// Every node but the root, by its key: its path with a `/` before each part. The root's is empty.
#[derive(Default)]
struct Tree(BTreeMap<String, Node>);

fn fault(kind: ErrorKind, path: &str) -> Error {
    Error::new(kind, format!("`{path}`: {kind}"))
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !part.is_empty())
}

/// Changes `key` to that of its child `part`, or to that of its parent for `..`.
fn descend(key: &mut String, part: &str) {
    match part {
        "." => {}
        ".." => key.truncate(key.rfind('/').unwrap_or(0)),
        name => key.extend(["/", name]),
    }
}

impl Tree {
    fn get(&self, key: &str) -> Option<Node> {
        if key.is_empty() { Some(Node::Directory) } else { self.0.get(key).cloned() }
    }

    /// The key of `path`, and what is there. Every part but the last has to be a directory.
    fn walk(&self, path: &str) -> Result<(String, Option<Node>)> {
        if path.is_empty() {
            return Err(fault(ErrorKind::NotFound, path));
        }
        let mut key = String::new();
        for part in parts(path) {
            match self.get(&key) {
                Some(Node::Directory) => descend(&mut key, part),
                Some(Node::File(_)) => return Err(fault(ErrorKind::NotADirectory, path)),
                None => return Err(fault(ErrorKind::NotFound, path)),
            }
        }
        let node = self.get(&key);
        Ok((key, node))
    }

    /// Like `walk`, but a `/` after the last part asks for a directory too.
    fn locate(&self, path: &str) -> Result<(String, Option<Node>)> {
        match self.walk(path)? {
            (_, Some(Node::File(_))) if path.ends_with('/') => {
                Err(fault(ErrorKind::NotADirectory, path))
            }
            found => Ok(found),
        }
    }

    /// Like `locate`, for something that has to exist.
    fn find(&self, path: &str) -> Result<(String, Node)> {
        let (key, node) = self.locate(path)?;
        Ok((key, node.ok_or_else(|| fault(ErrorKind::NotFound, path))?))
    }

    /// The key of `path`, which has to be a directory.
    fn find_directory(&self, path: &str) -> Result<String> {
        match self.find(path)? {
            (key, Node::Directory) => Ok(key),
            (_, Node::File(_)) => Err(fault(ErrorKind::NotADirectory, path)),
        }
    }

    /// The keys of everything under the directory `key`.
    fn descendants(&self, key: &str) -> impl Iterator<Item = &String> {
        // `0` is the character after `/`.
        self.0.range(format!("{key}/")..format!("{key}0")).map(|(key, _)| key)
    }

    /// Removes `key` and its descendants, and returns them with `key` cut from their keys.
    fn detach(&mut self, key: &str) -> Vec<(String, Node)> {
        let keys: Vec<String> = self.descendants(key).cloned().chain([key.into()]).collect();
        keys.iter().filter_map(|old| Some((old[key.len()..].into(), self.0.remove(old)?))).collect()
    }
}

/// A file system in memory, for tests and for machines without storage.
///
/// It behaves like a Unix one: handles to a file share its content, which outlives a removal or a
/// rename. Relative paths start at the root. Clones share the same files.
///
/// ```
/// use tokaido::portable::{FileSystem, MemoryFileSystem};
///
/// # futures::executor::block_on(async {
/// let files = MemoryFileSystem::new();
/// files.create_dir_all("logs").await?;
/// files.write("logs/today", b"quiet").await?;
/// assert_eq!(files.clone().read("/logs/today").await?, b"quiet");
/// # tokaido::portable::Result::Ok(())
/// # }).unwrap();
/// ```
#[derive(Clone, Default)]
pub struct MemoryFileSystem {
    tree: Arc<Mutex<Tree>>,
}

impl MemoryFileSystem {
    /// Makes one with nothing but its root directory.
    pub fn new() -> Self {
        Self::default()
    }
}

impl FileSystem for MemoryFileSystem {
    type File = MemoryFile;

    async fn open(&self, path: &str, options: OpenOptions) -> Result<MemoryFile> {
        options.check()?;
        let mut tree = self.tree.lock().await;
        if options.creates() && path.ends_with('/') {
            tree.walk(path)?;
            return Err(fault(ErrorKind::IsADirectory, path));
        }
        let content = match tree.locate(path)? {
            (_, Some(_)) if options.creates_new() => {
                return Err(fault(ErrorKind::AlreadyExists, path));
            }
            (_, Some(Node::Directory)) => return Err(fault(ErrorKind::IsADirectory, path)),
            (_, Some(Node::File(content))) => content,
            (_, None) if !options.creates() => return Err(fault(ErrorKind::NotFound, path)),
            (key, None) => {
                let content = Content::default();
                tree.0.insert(key, Node::File(content.clone()));
                content
            }
        };
        drop(tree);
        if options.truncates() {
            *content.lock().await = Vec::new();
        }
        Ok(MemoryFile { content, position: 0, options })
    }

    async fn metadata(&self, path: &str) -> Result<Metadata> {
        let (_, node) = self.tree.lock().await.find(path)?;
        Ok(match node {
            Node::File(content) => Metadata::file(content.lock().await.len() as u64),
            Node::Directory => Metadata::directory(),
        })
    }

    async fn remove(&self, path: &str) -> Result<()> {
        let mut tree = self.tree.lock().await;
        let (key, Node::File(_)) = tree.find(path)? else {
            return Err(fault(ErrorKind::IsADirectory, path));
        };
        tree.0.remove(&key);
        Ok(())
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        let mut tree = self.tree.lock().await;
        let (old, moved) = tree.find(from)?;
        let (new, replaced) = tree.locate(to)?;
        let refusal = match (moved, replaced) {
            _ if old == new => return Ok(()),
            _ if new.strip_prefix(&old).is_some_and(|rest| rest.starts_with('/')) => {
                return Err(Error::new(
                    ErrorKind::InvalidInput,
                    format!("`{from}` cannot move into itself"),
                ));
            }
            (Node::File(_), Some(Node::Directory)) => Some(ErrorKind::IsADirectory),
            (Node::File(_), None) if to.ends_with('/') => Some(ErrorKind::NotADirectory),
            (Node::Directory, Some(Node::File(_))) => Some(ErrorKind::NotADirectory),
            _ => tree.descendants(&new).next().map(|_| ErrorKind::DirectoryNotEmpty),
        };
        if let Some(kind) = refusal {
            return Err(fault(kind, to));
        }
        for (rest, node) in tree.detach(&old) {
            tree.0.insert(format!("{new}{rest}"), node);
        }
        Ok(())
    }

    async fn create_dir_all(&self, path: &str) -> Result<()> {
        let mut tree = self.tree.lock().await;
        let mut key = String::new();
        let mut parts = parts(path).peekable();
        while let Some(part) = parts.next() {
            descend(&mut key, part);
            match (tree.get(&key), parts.peek()) {
                (Some(Node::Directory), _) => {}
                (Some(Node::File(_)), Some(_)) => {
                    return Err(fault(ErrorKind::NotADirectory, path));
                }
                (Some(Node::File(_)), None) => return Err(fault(ErrorKind::AlreadyExists, path)),
                (None, _) => {
                    tree.0.insert(key.clone(), Node::Directory);
                }
            }
        }
        Ok(())
    }

    async fn remove_dir_all(&self, path: &str) -> Result<()> {
        let mut tree = self.tree.lock().await;
        let key = tree.find_directory(path)?;
        tree.detach(&key);
        Ok(())
    }

    async fn remove_dir(&self, path: &str) -> Result<()> {
        let mut tree = self.tree.lock().await;
        let key = tree.find_directory(path)?;
        if tree.descendants(&key).next().is_some() {
            return Err(fault(ErrorKind::DirectoryNotEmpty, path));
        }
        tree.0.remove(&key).map(drop).ok_or_else(|| fault(ErrorKind::ResourceBusy, path))
    }

    async fn create_dir(&self, path: &str) -> Result<()> {
        let mut tree = self.tree.lock().await;
        let (key, None) = tree.walk(path)? else {
            return Err(fault(ErrorKind::AlreadyExists, path));
        };
        tree.0.insert(key, Node::Directory);
        Ok(())
    }

    async fn read_dir(&self, path: &str) -> Result<Vec<String>> {
        let tree = self.tree.lock().await;
        let key = tree.find_directory(path)?;
        let below = tree.descendants(&key).map(|descendant| &descendant[key.len() + 1..]);
        Ok(below.filter(|name| !name.contains('/')).map(String::from).collect())
    }

    async fn sync_dir(&self, path: &str) -> Result<()> {
        self.tree.lock().await.find_directory(path).map(drop)
    }
}

impl fmt::Debug for MemoryFileSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryFileSystem").finish_non_exhaustive()
    }
}

/// An open file of a [`MemoryFileSystem`].
///
/// It fails with `StorageFull` when it cannot grow, and with `PermissionDenied` on a use that it was
/// not opened for.
///
/// # Cancel safety
///
/// `read`, `write`, `seek` and `set_len` are safe: each happens whole or not at all.
pub struct MemoryFile {
    content: Content,
    position: u64,
    options: OpenOptions,
}

fn require(allowed: bool, purpose: &str) -> Result<()> {
    if allowed {
        return Ok(());
    }
    Err(Error::new(ErrorKind::PermissionDenied, format!("the file is not open for {purpose}")))
}

/// Extends `content` with zeroes, if it is shorter than `len`, and returns `len` as an index.
fn grow(content: &mut Vec<u8>, len: u64) -> Result<usize> {
    let len = usize::try_from(len).map_err(|_| ErrorKind::StorageFull)?;
    let more = len.saturating_sub(content.len());
    // A small heap may have room for the bytes, though not for twice the file.
    let reserved = content.try_reserve(more).or_else(|_| content.try_reserve_exact(more));
    reserved.map_err(|_| ErrorKind::StorageFull)?;
    content.resize(content.len() + more, 0);
    Ok(len)
}

impl Read for MemoryFile {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize> {
        require(self.options.reads(), "reading")?;
        let content = self.content.lock().await;
        let rest = usize::try_from(self.position).ok().and_then(|start| content.get(start..));
        let count = rest.unwrap_or_default().read(buf).await?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Write for MemoryFile {
    async fn write(&mut self, buf: &[u8]) -> Result<usize> {
        require(self.options.writes(), "writing")?;
        if !buf.is_empty() {
            let mut content = self.content.lock().await;
            let start = if self.options.appends() { content.len() as u64 } else { self.position };
            let end = grow(&mut content, start.saturating_add(buf.len() as u64))?;
            content[end - buf.len()..end].copy_from_slice(buf);
            self.position = end as u64;
        }
        Ok(buf.len())
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    async fn close_write(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Seek for MemoryFile {
    async fn seek(&mut self, position: SeekFrom) -> Result<u64> {
        let len = self.metadata().await?.len();
        self.position = position.resolve(self.position, len)?;
        Ok(self.position)
    }
}

impl File for MemoryFile {
    async fn sync_all(&mut self) -> Result<()> {
        Ok(())
    }

    async fn set_len(&mut self, len: u64) -> Result<()> {
        require(self.options.writes(), "writing")?;
        let mut content = self.content.lock().await;
        let len = grow(&mut content, len)?;
        content.truncate(len);
        Ok(())
    }

    async fn metadata(&mut self) -> Result<Metadata> {
        Ok(Metadata::file(self.content.lock().await.len() as u64))
    }
}

impl fmt::Debug for MemoryFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { position, options, .. } = self;
        f.debug_struct("MemoryFile")
            .field("position", position)
            .field("options", options)
            .finish_non_exhaustive()
    }
}
