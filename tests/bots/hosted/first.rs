// Plays the first legal move.
use std::io::stdin;

fn main() {
    let mut lines = stdin().lines().map(Result::unwrap);
    while lines.next().is_some() {
        let count = lines.next().unwrap().parse().unwrap();
        let moves: Vec<String> = lines.by_ref().take(count).collect();
        println!("{} rust", moves[0]);
    }
}
