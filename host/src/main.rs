fn main() -> std::process::ExitCode {
    image_forensics::main()
}
