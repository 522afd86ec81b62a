fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["comal/link/v1/link.proto", "comal/runner/v1/runner.proto"], ["proto"])?;
    // Without this, the client's `connect` constructor would collide with the `Connect` call.
    tonic_prost_build::configure().build_transport(false).btree_map(".").compile_fds(files)?;
    Ok(())
}
