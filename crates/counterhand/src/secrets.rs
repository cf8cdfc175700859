//! The secrets that are generated once for a data folder. The environment's take their place where it has them.

use anyhow::ensure;
use platform::settings::Source;
use rand::distr::{Alphanumeric, SampleString};
use serde::{Deserialize, Serialize};

use crate::folder::{Lock, SECRETS};

#[derive(Serialize, Deserialize)]
pub struct Secrets {
    pub database_password: String,
    service_token_secret: String,
    customer_jwt_secret: String,
    /// For the desk login that `up --demo` prints.
    pub demo_password: String,
}

impl Secrets {
    pub fn load_or_generate(lock: &Lock<'_>) -> anyhow::Result<Self> {
        let folder = lock.folder();
        if let Some(secrets) = folder.read(SECRETS)? {
            return Ok(secrets);
        }
        ensure!(
            !folder.holds_database(),
            "{} has a database but no {SECRETS}, which holds its password; put that file back",
            folder.path().display()
        );
        let secret = || hex::encode(rand::random::<[u8; 32]>());
        let secrets = Self {
            database_password: secret(),
            service_token_secret: secret(),
            customer_jwt_secret: secret(),
            demo_password: password(),
        };
        lock.write(SECRETS, &secrets)?;
        Ok(secrets)
    }

    pub fn supply(&self, source: Source) -> Source {
        source
            .or("SERVICE_TOKEN_SECRET", &self.service_token_secret)
            .or("CUSTOMER_JWT_SECRET", &self.customer_jwt_secret)
    }
}

/// About 119 bits, with nothing that a shell or a double click would split.
pub fn password() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 20)
}
