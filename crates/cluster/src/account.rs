//! The user that PostgreSQL runs as: ours, or an unprivileged one when we are root, whom PostgreSQL refuses.

use std::os::unix::fs::{MetadataExt, chown};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use nix::unistd::{Uid, User};
use tokio::process::Command;

use crate::folder::Folder;

/// Best first: `nobody` is shared with other programs.
const UNPRIVILEGED_USERS: [&str; 3] = ["counterhand", "postgres", "nobody"];

#[derive(Clone)]
pub enum Account {
    Own,
    Other(User),
}

impl Account {
    /// An existing cluster keeps its owner, even if a better user has been added since.
    pub fn for_cluster(folder: &Folder) -> Result<Self> {
        if !Uid::effective().is_root() {
            return Ok(Self::Own);
        }
        let data = folder.data();
        let owner = data.metadata().ok().map(|metadata| Uid::from_raw(metadata.uid()));
        if let Some(user) = owner.filter(|uid| !uid.is_root()).and_then(|uid| User::from_uid(uid).ok()?) {
            return Ok(Self::Other(user));
        }
        let user = UNPRIVILEGED_USERS.iter().find_map(|name| User::from_name(name).ok()?).context(
            "PostgreSQL does not run as root, and there is no user to run it as. Add one: useradd --system counterhand",
        )?;
        if owner.is_some() {
            bail!(
                "PostgreSQL cannot run as the owner of {0}. Hand the folder over: chown -R {1} \"{0}\"",
                data.display(),
                user.name
            );
        }
        Ok(Self::Other(user))
    }

    /// A command that sees none of our secrets, locale or `PG*` variables, and that Ctrl-C does not reach.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        let kept = ["PATH", "LD_LIBRARY_PATH"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(kept).env("LC_ALL", "C").current_dir("/").stdin(Stdio::null()).process_group(0);
        if let Self::Other(user) = self {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command
    }

    pub fn take_ownership(&self, path: &Path) -> Result<()> {
        let Self::Other(user) = self else { return Ok(()) };
        chown(path, Some(user.uid.as_raw()), Some(user.gid.as_raw()))
            .with_context(|| format!("cannot hand {} to the user {}", path.display(), user.name))
    }

    /// Fails, naming the folder in the way, if this user cannot enter `path`.
    pub async fn check_reach(&self, path: &Path) -> Result<()> {
        let Self::Other(user) = self else { return Ok(()) };
        let mut closed = None;
        for folder in path.ancestors() {
            // Asking as that user takes groups and access lists into account, which reading the mode would not.
            let status = self.command(Path::new("/bin/sh")).args(["-c", r#"test -x "$0""#]).arg(folder).status().await;
            if status.with_context(|| format!("cannot run a program as the user {}", user.name))?.success() {
                break;
            }
            closed = Some(folder);
        }
        let Some(closed) = closed else { return Ok(()) };
        bail!(
            "PostgreSQL does not run as root, so it runs as the user {}, who cannot reach {} because {closed} is closed \
             to other users. Choose another data folder (--data /var/lib/counterhand), or run: chmod o+x \"{closed}\"",
            user.name,
            path.display(),
            closed = closed.display()
        )
    }
}
