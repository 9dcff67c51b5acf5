//! The real Claude Code, Codex, Gemini CLI and Copilot CLI against a scripted model. `.ci/run` installs and runs them.

mod model;
mod stage;

use model::Step::{Open, Run, Say};
use stage::Agent::{self, Claude, Codex, Copilot, Gemini};
use stage::{STEP, Stage, until};

use crate::expect::Expect;

const AGENTS: [Agent; 4] = [Claude, Codex, Gemini, Copilot];
const BRIEF: &str = "From git handoff, not from the user";
const REMINDER: &str = "no note says why";

fn installed(agent: Agent) -> Stage {
    println!("with {agent}");
    Stage::with(&[&format!("--agent {agent}")])
}

fn also_at_home(agent: Agent) -> Stage {
    let stage = installed(agent);
    stage.w.sh(&format!(
        "h install --agent {agent} --global; git config handoff.enabled true"
    ));
    stage
}

#[test]
#[ignore = "needs the agents' clients"]
fn each_gets_the_brief_once_and_sees_the_skill() {
    for agent in AGENTS {
        let skill = if agent == Codex {
            "handoff/SKILL.md"
        } else {
            "Saves the state of the work"
        };
        installed(agent)
            .first_request(agent, "")
            .times(BRIEF, 1)
            .has(STEP)
            .has("To wrap up")
            .has(skill);
    }
}

#[test]
#[ignore = "needs the agents' clients"]
fn codex_picks_up_where_a_killed_claude_stopped() {
    let stage = Stage::with(&["--agent claude --agent codex"]);
    stage.run(
        Claude,
        "",
        "Make the parser accept tabs",
        &[Say("Tabs work; one test fails.")],
    );
    stage.kill(
        Claude,
        Claude.resuming(),
        "continue",
        &[Run("echo 'fn half() {}' > lexer.rs")],
    );
    stage.first_request(Codex, "").in_order(&[
        "Make the parser accept tabs",
        "Tabs work; one test fails.",
        "last turn has not ended",
        "lexer.rs",
    ]);
}

#[test]
#[ignore = "needs the agents' clients"]
fn each_leaves_its_request_and_any_answer() {
    for agent in AGENTS {
        let stage = installed(agent);
        stage.run(agent, "", "Accept tabs", &[Say("Tabs parse now.")]);
        let answers = usize::from(agent != Copilot);
        stage
            .w
            .out("h resume")
            .has("was asked: \"Accept tabs\"")
            .times("Tabs parse now.", answers)
            .lacks("has not ended");
    }
}

#[test]
#[ignore = "needs the agents' clients"]
fn the_reminder_comes_with_the_next_prompt_and_replaces_no_answer() {
    for agent in AGENTS {
        let stage = also_at_home(agent);
        let first = stage.run(
            agent,
            "",
            "Extend f",
            &[Run("echo more >> f"), Say("Extended.")],
        );
        assert_eq!(first.heard.concat().matches(REMINDER).count(), 0);
        assert_eq!(first.heard.len(), 2);
        first.stdout.has("Extended.");
        let mut second = stage.run(agent, agent.resuming(), "Explain it", &[Say("Explained.")]);
        second.heard.remove(0).times(REMINDER, 1);
        second.stdout.has("Explained.");
        second.stderr.to_lowercase().lacks("fail").lacks("block");
    }
}

#[test]
#[ignore = "needs the agents' clients"]
fn the_brief_arrives_once_with_project_and_home_settings() {
    for agent in AGENTS {
        also_at_home(agent).first_request(agent, "").times(BRIEF, 1);
    }
}

#[test]
#[ignore = "needs the agents' clients"]
fn copilot_gets_one_brief_from_claudes_hooks_with_or_without_its_own() {
    for installations in [
        &["--agent claude"][..],
        &["--agent claude --team", "--agent claude --agent copilot"],
    ] {
        Stage::with(installations)
            .first_request(Copilot, "")
            .times(BRIEF, 1);
    }
}

/// With project settings alone, and then with the way round that `install` names.
fn briefs_after(agent: Agent, set_up: &str, folder: &str, flags: &str) -> [usize; 2] {
    [installed(agent), also_at_home(agent)].map(|stage| {
        stage.w.sh(set_up);
        stage.w.cd(folder);
        stage.first_request(agent, flags).matches(STEP).count()
    })
}

#[test]
#[ignore = "needs the agents' clients"]
fn a_subfolder_is_as_the_manual_says() {
    let briefs = AGENTS.map(|agent| briefs_after(agent, "mkdir src", "app/src", ""));
    assert_eq!(briefs, [[1, 1], [1, 1], [0, 1], [1, 1]]);
}

#[test]
#[ignore = "needs the agents' clients"]
fn a_linked_work_tree_is_as_the_manual_says() {
    let briefs =
        AGENTS.map(|agent| briefs_after(agent, "git worktree add -q ../linked", "linked", ""));
    assert_eq!(briefs, [[1, 1], [0, 1], [0, 1], [0, 1]]);
}

#[test]
#[ignore = "needs the agents' clients"]
fn a_clients_own_work_tree_is_as_the_manual_says() {
    let flags = ["--worktree=own", "--worktree", "--worktree=own"];
    let briefs = [0, 1, 2].map(|index| briefs_after(AGENTS[index], "true", "app", flags[index]));
    assert_eq!(briefs, [[1, 1], [0, 1], [1, 1]]);
}

#[test]
#[ignore = "needs the agents' clients"]
fn the_wrap_up_takes_three_commands_also_in_codexs_sandbox() {
    for agent in [Claude, Codex] {
        wraps_up(agent);
    }
}

fn wraps_up(agent: Agent) {
    let stage = installed(agent);
    let probe = if agent == Codex {
        "! touch .git/probe"
    } else {
        "true"
    };
    let wrap_up = "git handoff status && git handoff run -- true && git handoff finalize --from - <<'NOTES'\n\
                   Status: Tabs work\n\n## Next steps\n1. Test it\n\n## Open decisions\nNone\nNOTES";
    stage.run(
        agent,
        "",
        "Wrap up the tabs",
        &[Run(format!("{probe} && {wrap_up}").leak()), Say("Saved.")],
    );
    stage.w.out("h log").has("Tabs work");
    stage
        .w
        .out("h resume")
        .has("Next step: Test it")
        .lacks("Said in");
}

#[test]
#[ignore = "needs the agents' clients"]
fn gemini_gets_the_brief_after_clear_and_compress() {
    let stage = installed(Gemini);
    let w = &stage.w;
    let tmux = "tmux -S ~/tmux";
    w.sh(&format!(
        ". ~/environment; {tmux} new -d -x 150 -y 100 gemini --approval-mode=yolo"
    ));
    let shows = |text: &str| until(|| w.out(&format!("{tmux} capture-pane -p")).contains(text));
    // Keys that come together would count as pasted text.
    let enter = |line: &str| {
        w.sh(&format!(
            "{tmux} send-keys -l '{line}'; sleep 1; {tmux} send-keys Enter; sleep 2"
        ))
    };
    let briefs_with_a_prompt = |answer: &'static str| {
        stage.model.follow(&[Say(answer)]);
        enter("go on");
        shows(answer);
        stage.model.heard()[0].matches(BRIEF).count()
    };
    shows("Type your message");
    assert_eq!(briefs_with_a_prompt("First answer."), 1);
    enter("/clear");
    assert_eq!(briefs_with_a_prompt("Second answer."), 1);
    w.sh("h next --first 'A newer step'");
    enter("/compress");
    briefs_with_a_prompt("Third answer.");
    stage.model.heard().concat().times("A newer step", 1);
    w.sh(&format!("{tmux} kill-server"));
}

#[test]
#[ignore = "needs the agents' clients"]
fn each_hears_a_reason_once_when_it_opens_the_file() {
    for agent in AGENTS {
        let stage = also_at_home(agent);
        stage.w.sh("printf 'old\\nold\\n' >cache.py; c base; git push -q; h remember failed 'Memoizing in cache.py' --why 'gained nothing'");
        let file = stage.w.at("cache.py").display().to_string().leak();
        let run = stage.run(
            agent,
            "",
            "Speed it up",
            &[Open(file), Open(file), Say("Done.")],
        );
        let counts: Vec<_> = run
            .heard
            .iter()
            .map(|request| request.matches("gained nothing").count())
            .collect();
        assert_eq!(counts, [0, 1, 1]);
    }
}
