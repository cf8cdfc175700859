//! The Agent API as a process of its own, configured by the environment.

use clap::Parser;
use platform::settings::Source;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Migrate, then serve. Needs DATABASE_URL, COMMERCE_URL, SERVICE_TOKEN_SECRET and CUSTOMER_JWT_SECRET.
    Serve {
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Bring the `agent` schema up to date.
    Migrate,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let command = Command::parse();
    let source = Source::from_env();
    let _telemetry = platform::telemetry::init(&source, "agent-api")?;
    match command {
        Command::Migrate => agent_api::migrate(&source).await,
        Command::Serve { port } => {
            let shutdown = platform::shutdown::requested()?;
            let running = agent_api::start(&source, port, None).await?;
            tracing::info!("model: {}", running.model_status());
            println!("The Agent API is serving on {}", running.url());
            shutdown.await;
            running.stop().await;
            Ok(())
        }
    }
}
