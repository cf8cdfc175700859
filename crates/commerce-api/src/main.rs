//! The Commerce API as a program of its own.

use clap::Parser;
use platform::settings::Source;

/// Counterhand's Commerce API. Set DATABASE_URL, and to serve also SERVICE_TOKEN_SECRET.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Migrate the database, then serve until told to stop.
    Serve {
        /// 0 picks a free port. COUNTERHAND_HTTP__HOST sets the address (default 127.0.0.1).
        #[arg(long, default_value_t = 8081)]
        port: u16,
    },
    /// Bring the database's schema up to date.
    Migrate,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let command = Command::parse();
    let source = Source::from_env();
    let _telemetry = platform::telemetry::init(&source, "commerce-api")?;
    match command {
        Command::Migrate => commerce_api::migrate(&source).await,
        Command::Serve { port } => {
            let stop_requested = platform::shutdown::requested()?;
            let running = commerce_api::start(&source, port).await?;
            println!("The Commerce API is listening on {}", running.url());
            stop_requested.await;
            running.stop().await;
            Ok(())
        }
    }
}
