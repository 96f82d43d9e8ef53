//! The `campaign` command.

use std::error::Error;
use std::process::ExitCode;

use clap::Parser;
use sealift_differential::Campaign;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let campaign = Campaign::parse();
    // The modules are too small to repay more threads. More cores are for more campaigns.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let report = campaign.run()?;
    println!("{report}");
    Ok(if report.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
