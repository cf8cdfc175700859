//! The command line.

mod admin;
mod demo;
mod folder;
mod secrets;
mod up;

use std::{path::PathBuf, process::ExitCode};

use agent_api::Role;
use clap::{Parser, Subcommand};
use contract::CustomerId;
use platform::settings::Source;

use crate::folder::Folder;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    /// The folder that holds the private database and the secrets [default: the platform's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Use the made-up demo shop, which has a data folder of its own
    #[arg(long, global = true)]
    demo: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start the database, and serve the pages and both APIs
    Up {
        /// The Agent API's port. The Commerce API takes the next one. 0 picks free ports
        #[arg(long, default_value_t = 8080, value_parser = clap::value_parser!(u16).range(..65_535))]
        port: u16,
    },
    /// Print a token, and nothing else
    Token {
        #[command(subcommand)]
        holder: Holder,
        /// How long it lasts
        #[arg(long, global = true, default_value_t = 24, value_parser = clap::value_parser!(u32).range(1..=87_600))]
        hours: u32,
    },
    /// Make a staff account or reset its password, and print the new password
    Staff(Account),
    /// Load the shop's data
    #[command(subcommand)]
    Import(Import),
}

#[derive(Subcommand)]
enum Holder {
    /// For the shop's own tools to call the Commerce API
    Internal,
    /// For the desk's API. The account is made if it is missing
    Staff(Account),
    /// To chat as a customer, as the shop's site would sign it
    Customer { id: CustomerId },
}

#[derive(clap::Args)]
struct Account {
    name: String,
    /// agent, supervisor or admin [default: the account's present role, or agent]
    #[arg(long, value_parser = role)]
    role: Option<Role>,
}

fn role(name: &str) -> Result<Role, &'static str> {
    name.to_lowercase().parse().map_err(|_| "the roles are agent, supervisor and admin")
}

#[derive(Subcommand)]
enum Import {
    /// A store file: regions, products, customers and orders in JSON. Loading it again changes nothing
    Store { file: PathBuf },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match run(Cli::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("counterhand: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(Cli { data, demo, command }: Cli) -> anyhow::Result<()> {
    let folder = Folder::new(data, demo)?;
    let source = Source::from_env();
    if matches!(command, Command::Up { .. }) && !demo && folder.holds_demo() && source.get("DATABASE_URL").is_some() {
        anyhow::bail!(
            "{} is the demo's folder; give the shop in DATABASE_URL another with --data",
            folder.path().display()
        );
    }
    if demo && !folder.holds_demo() && !matches!(command, Command::Up { .. }) {
        anyhow::bail!("there is no demo in {}; run `counterhand up --demo` first", folder.path().display());
    }
    // Made-up orders and a picker that signs anyone in must never reach a real shop's database.
    let source = if demo || folder.holds_demo() { source.without("DATABASE_URL") } else { source };
    let _telemetry = platform::telemetry::init(&source, "counterhand")?;
    let printed = match command {
        Command::Up { port } => return up::up(&folder, source, port, demo).await,
        Command::Token { holder, hours } => {
            admin::token(&folder, source, holder, chrono::Duration::hours(hours.into())).await?
        }
        Command::Staff(account) => admin::new_password(&folder, source, &account).await?,
        Command::Import(Import::Store { file }) => admin::import_store(&folder, source, &file).await?,
    };
    println!("{printed}");
    Ok(())
}
