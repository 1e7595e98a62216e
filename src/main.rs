fn main() -> std::process::ExitCode {
    podsight::run()
}
