fn main() -> std::process::ExitCode {
    carom::cli::main(std::env::args_os().collect()).into()
}
