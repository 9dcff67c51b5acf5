//! The English word lists that `wording` judges by.

/// Word lists are written as text, with `_` for the space inside a phrase.
pub(super) type List = &'static str;

pub(super) const ENGLISH: List = "the and of to is are for with that this it be on not from we \
    when what was should must into by";
pub(super) const FOREIGN: List = "der die das und nicht mit für ist ein eine den dem wir auf weil \
    zu von statt el los las una para con que por del en se y la de le les des une est pour avec \
    dans sur pas du et au não uma os em da na ao il di che het een";

/// Openings for work that has no end.
pub(super) const ENDLESS: List = "continue keep carry_on go_on work_on resume_work proceed \
    maintain monitor watch stay be_ready remember_to move_on move_forward make_progress iterate \
    pick_up focus_on pick suggest choose_the_next start_on start_working get_started";
/// Openings that are a step only when what follows is particular.
pub(super) const LOOSE: List = "review investigate research address handle deal_with finish \
    finalize complete wrap_up sort_out figure_out try ensure evaluate assess plan prepare see do \
    refactor simplify extend";
/// Openings that need a named target or result to be a step.
pub(super) const OPEN_ENDED: List = "improve polish enhance optimize optimise clean cleanup tidy \
    refine harden strengthen streamline expand explore think look_into look_at look_over look_for \
    revisit rework flesh_out tune tweak modernize stabilize better more further additional \
    general various misc maybe possibly make_things try_it try_out";
pub(super) const HEDGES: List = "if_needed as_needed if_necessary as_necessary as_appropriate \
    where_appropriate where_needed when_possible where_possible if_time as_required now_and_then \
    from_time_to_time periodically occasionally regularly eventually at_some_point whatever \
    and_so_on other_things stuff as_they_come going_forward over_time what_to_do what's_next \
    the_rest_of next_phase next_feature next_task anything_else any_other remaining_work \
    remaining_tasks";
/// Words that name no particular thing.
pub(super) const GENERIC: List = "a an the some any all more other remaining rest of it them this \
    that up out on for to and new few next bug bugs issue issues problem problems test tests \
    testing docs documentation code things feature features work tasks items everything error \
    errors performance ui ux edge cases handling support coverage improvements changes phase step \
    steps todos implementation logic backend frontend app project sure works better missing \
    proper one two three feedback users from with in good real";

pub(super) const CAUSES: List = "because since due_to owing_to thanks_to so so_that in_order_to \
    otherwise therefore hence thus reason rationale why as_it as_they as_we as_the as_there \
    given_that avoid avoids avoiding prevent prevents preventing ensures saves reduces allows \
    lets enables keeps simplifies guarantees eliminates means too faster slower cheaper simpler \
    safer easier smaller required_by mandated per_the asked requested or_else lest for_its \
    for_their after_it after_they after_we as_a_result leads_to led_to limiting reducing keeping \
    saving making allowing letting enabling giving";
pub(super) const PURPOSES: List = "keep make reduce save allow let stay ensure match support \
    simplify speed cut limit protect preserve enable stop catch get fit meet satisfy minimize \
    minimise improve comply prove work handle isolate survive dodge sidestep guarantee";
pub(super) const BENEFITS: List = "speed safety simplicity clarity consistency compatibility \
    performance reuse security privacy portability readability reliability stability parity \
    reproducibility testability compliance isolation debugging better easy fast quick lower less \
    fewer backward backwards offline faster simpler now";

/// Verbs that name something a person can do and finish.
pub(super) const ACTIONS: List = "add apply archive ask assert benchmark build bump call change \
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
