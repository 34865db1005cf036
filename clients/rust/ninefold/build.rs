//! Generates the messages and the gRPC client from the protos. No protoc is needed.

use std::{error::Error, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    // A starter has its own copy of the protos; in Ninefold's repository they are at the top.
    let protos = ["../proto", "../../../proto"]
        .into_iter()
        .find(|folder| Path::new(folder).is_dir())
        .ok_or("the folder proto/ is missing; `ninefold new rust DIR` writes it")?;
    println!("cargo::rerun-if-changed={protos}");
    tonic_prost_build::configure()
        .build_server(false)
        .build_transport(false)
        .compile_fds(protox::compile(["ninefold/v1/play.proto"], [protos])?)?;
    Ok(())
}
