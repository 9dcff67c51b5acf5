//! What the next session reads first. A model gets plain text within a budget, and a person about one screen.

mod extras;
mod fit;
mod opening;
mod parts;
mod quote;
mod terminal;
mod work;

pub use extras::{Extras, LastSession, Recalled};
pub use opening::lead_line;
pub use terminal::on_screen;

use super::view::View;

/// Returns a brief of at most `budget` characters, most important part first.
pub fn brief(view: &View<'_>, extras: &Extras, budget: usize) -> String {
    let mut excerpts = view.document.excerpts();
    let mut place = format!("see {}", view.where_the_rest_is());
    if let Some(on_disk) = extras
        .lines_on_disk
        .as_ref()
        .filter(|_| !excerpts.is_empty())
    {
        place = format!("see {}", view.path);
        for line in excerpts
            .iter_mut()
            .flat_map(|excerpt| excerpt.headings.iter_mut().chain(&mut excerpt.lines))
        {
            line.number = on_disk.get(&line.number).copied().unwrap_or(line.number);
        }
    }
    if !extras.memory.is_empty() {
        place.push_str(" and `git handoff search`");
    }
    fit::within(
        &opening::opening(view, extras, budget),
        &parts::all(view, extras, opening::overflow(view, budget)),
        &excerpts,
        &place,
        budget,
    )
}
