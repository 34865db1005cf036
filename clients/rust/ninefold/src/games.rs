//! The games that the instance is in. They outlive its streams.

use std::collections::HashMap;

use crate::v1::{GameFinished, GameResult, GameStarted, Reply, Seat, Turn};

#[derive(Default)]
struct Game {
    turn_id: Option<String>,
    /// The reply to that turn, kept in case the stream loses it.
    reply: Option<Reply>,
}

#[derive(Default)]
pub struct Games(HashMap<String, Game>);

impl Games {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes a welcome's list of running games: any other game is over.
    pub fn resume(&mut self, running: Vec<GameStarted>) {
        self.0.retain(|id, _| {
            let runs = running.iter().any(|game| game.game_id == *id);
            if !runs {
                eprintln!("ninefold: game {id} ended while there was no stream");
            }
            runs
        });
        running.into_iter().for_each(|game| self.start(game));
    }

    pub fn start(&mut self, game: GameStarted) {
        self.0.entry(game.game_id).or_default();
    }

    /// Whether the turn is new. A repeated one adds its reply to `replies`, if it has one yet.
    pub fn open(&mut self, turn: &Turn, replies: &mut Vec<Reply>) -> bool {
        let repeated = self.is_open(turn);
        let game = self.0.entry(turn.game_id.clone()).or_default();
        if repeated {
            replies.extend(game.reply.clone());
        } else {
            (game.turn_id, game.reply) = (Some(turn.turn_id.clone()), None);
        }
        !repeated
    }

    pub fn is_open(&self, turn: &Turn) -> bool {
        self.0.get(&turn.game_id).is_some_and(|game| game.turn_id.as_ref() == Some(&turn.turn_id))
    }

    pub fn remember(&mut self, game_id: &str, reply: &Reply) {
        if let Some(game) = self.0.get_mut(game_id)
            && game.turn_id.as_ref() == Some(&reply.turn_id)
        {
            game.reply = Some(reply.clone());
        }
    }

    pub fn finish(&mut self, end: &GameFinished) {
        self.0.remove(&end.game_id);
        let outcome = match (end.result(), end.seat()) {
            (GameResult::First, Seat::First) | (GameResult::Second, Seat::Second) => "won",
            (GameResult::First | GameResult::Second, _) => "lost",
            (GameResult::Draw, _) => "drawn",
            (GameResult::Void, _) => "void",
            _ => "over",
        };
        let reason = end.reason().as_str_name().trim_start_matches("END_REASON_");
        let mut cause = reason.to_lowercase().replace('_', "-");
        if !end.explanation.is_empty() {
            cause = format!("{cause}: {}", end.explanation);
        }
        // An opponent's words must not steer the terminal.
        let line = format!("game {}: {outcome} ({cause})", end.game_id);
        eprintln!("ninefold: {}", line.replace(char::is_control, " "));
    }
}
