//! The git hooks that the tool uses.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GitHook {
    PostCommit,
    PrePush,
    PostCheckout,
    PostMerge,
    PostRewrite,
}

impl GitHook {
    pub const ALL: [GitHook; 5] = [
        Self::PostCommit,
        Self::PrePush,
        Self::PostCheckout,
        Self::PostMerge,
        Self::PostRewrite,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::PostCommit => "post-commit",
            Self::PrePush => "pre-push",
            Self::PostCheckout => "post-checkout",
            Self::PostMerge => "post-merge",
            Self::PostRewrite => "post-rewrite",
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|hook| hook.name() == name)
    }
}
