fn main() -> std::io::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let text = std::fs::read(&arguments[2])?;
    println!("{}", memchr::memmem::find_iter(&text, &arguments[1]).count());
    Ok(())
}
