//! A bot for Ninefold. Make it yours by editing `choose_move`.

use std::process::ExitCode;

use ninefold::{Move, Options, Turn};

/// Plays a random legal move.
///
/// The turn also has the position and the time left: see proto/ninefold/v1/play.proto.
fn choose_move(turn: &Turn) -> Move {
    turn.legal_moves[fastrand::usize(..turn.legal_moves.len())]
}

fn main() -> ExitCode {
    let options = Options {
        rules: vec!["uttt".into()],
        version: "1".into(), // A new version gets a new rating.
        games_at_once: 1,
        ..Options::default()
    };
    ninefold::run(options, choose_move)
}
