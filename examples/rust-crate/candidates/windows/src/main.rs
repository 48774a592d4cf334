fn main() -> std::io::Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let (word, text) = (arguments[1].as_bytes(), std::fs::read(&arguments[2])?);
    let (mut count, mut free) = (0, 0);
    for (at, window) in text.windows(word.len()).enumerate() {
        if at >= free && window == word {
            count += 1;
            free = at + word.len();
        }
    }
    println!("{count}");
    Ok(())
}
