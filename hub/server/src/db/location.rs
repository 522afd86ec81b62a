use std::fmt;
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::{Context, bail};
use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;

/// Which database to use. Its `Display` never shows a password.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres { url: String },
}

impl Location {
    /// Reads `--database`, which may come from a Secret with a newline at its end.
    pub fn parse(flag: Option<&str>, default: PathBuf) -> anyhow::Result<Self> {
        let url = flag.unwrap_or_default().trim_start_matches('\u{feff}').trim();
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        let path = rest.strip_prefix("//").unwrap_or(rest);
        Ok(match scheme.to_ascii_lowercase().as_str() {
            _ if url.is_empty() => Self::Sqlite(default),
            "postgres" | "postgresql" => Self::Postgres { url: url.to_owned() },
            "sqlite" if path.is_empty() || path.contains('?') || path == ":memory:" => {
                bail!("--database sqlite:PATH takes the path of a file, and no options")
            }
            "sqlite" => Self::Sqlite(path.into()),
            _ => bail!("--database must be postgres://USER:PASSWORD@HOST/DATABASE or sqlite:PATH"),
        })
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres { .. })
    }

    /// Gives the URL to connect to. A missing SQLite file is made here, since SQLite would let others read it.
    pub(super) fn prepare(&self) -> anyhow::Result<String> {
        let path = match self {
            Self::Postgres { url } => return Ok(url.clone()),
            Self::Sqlite(path) => path,
        };
        if !path.exists() {
            OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
        }
        let path = path.canonicalize()?;
        // sqlx leaves `%` alone when it makes the URL, and decodes it when it reads the URL.
        let escaped = path.to_str().context("its path is not UTF-8")?.replace('%', "%25");
        Ok(SqliteConnectOptions::new().filename(escaped).to_url_lossy().as_str().split('?').take(1).collect())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(f, "the SQLite database {}", path.display()),
            Self::Postgres { .. } => f.write_str("the PostgreSQL database"),
        }
    }
}
