//! The verbs by which a line is known for an instruction.

/// Verbs that name something a person can do and finish.
pub const ACTIONS: &str = "add apply archive ask assert benchmark build bump call change \
    check close commit compare configure confirm connect convert copy create cut debug decide \
    define delete deploy disable document draft drop email enable export expose extract file fix \
    gather generate get give hide hook implement import inline install land log make measure \
    merge migrate move open pass pin point port print profile publish pull push put raise read \
    rebase record regenerate reject release remove rename replace reply reproduce rerun re-run \
    reset resolve restart restore retry return revert rewrite roll rotate run send set ship show \
    smoke split squash start stop store submit swap switch tag tell test translate turn update \
    upgrade upload use validate verify wait wire wrap write allow attach audit backfill backport \
    bind block bundle cache cap capture clear clone compress count deduplicate deprecate detect \
    display download emit encrypt enforce escape fetch fill filter flag format guard handle hash \
    index insert launch limit link lint list load lock lower map mark mock mount notify parse \
    patch persist ping post prune purge rebuild redeploy redirect reduce refresh register reindex \
    reload render reopen request require revoke route sanitize save scaffold schedule seed serve \
    sign skip sort strip stub sync throttle trace track trigger trim uninstall unpin";
