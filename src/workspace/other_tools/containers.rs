//! What a container image takes from a work tree.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use parse_dockerfile::{Dockerfile, Flag, Instruction, Source, Stage};

use super::tree::{List, Tree, matches};
use crate::model::text::with_lf;
use crate::store::files;

const DOCKERS_LIST: &str = ".dockerignore";
const PODMANS_LIST: &str = ".containerignore";

/// Where recipes stand that are built from the top, apart from the top itself.
pub(super) const FOLDERS: [&str; 4] = [".docker", "deploy", "docker", "dockerfiles"];

/// A longer value is no path, and each `ENV` could double it.
const MAX_VALUE_BYTES: usize = 256;
/// Copies of one file that are followed in a stage, since each `COPY --from` can double them.
const MAX_PLACES: usize = 16;

/// A path from the top of the context or of an image, by its parts.
type Place = Vec<String>;

/// Where one file stands in a stage, with the stage's current folder and variables.
#[derive(Clone, Default)]
struct Image {
    places: BTreeSet<Place>,
    workdir: Place,
    variables: Variables,
}

#[derive(Clone, Default)]
struct Variables(HashMap<String, String>);

/// A program that builds images.
#[derive(Clone, Copy, PartialEq)]
pub enum Builder {
    Docker,
    Podman,
}

impl Builder {
    /// Returns the list that it reads for each recipe that would take a path.
    pub fn lists_for(self, tree: &Tree<'_>, path: &str) -> Vec<List> {
        let takes = |recipe: &&String| {
            tree.text(recipe)
                .is_none_or(|text| ends_in_the_image(&text, path))
        };
        let lists = recipes(tree)
            .iter()
            .filter(|recipe| self == Self::Podman || !recipe.contains("Containerfile"))
            .filter(takes)
            .map(|recipe| self.list_of(tree, recipe));
        Vec::from_iter(BTreeSet::from_iter(lists))
    }

    /// It reads only the first of these that exists.
    fn list_of(self, tree: &Tree<'_>, recipe: &str) -> List {
        let mut names = vec![format!("{recipe}{DOCKERS_LIST}")];
        if self == Self::Podman {
            names.extend([format!("{recipe}{PODMANS_LIST}"), PODMANS_LIST.to_owned()]);
        }
        let own = names.into_iter().find(|name| tree.root.join(name).exists());
        List::Image(own.unwrap_or_else(|| DOCKERS_LIST.to_owned()))
    }
}

/// Returns every list that some builder might read.
pub fn image_lists(tree: &Tree<'_>) -> Vec<List> {
    nearby_files(tree)
        .filter(|path| is_a_list(path))
        .map(List::Image)
        .collect()
}

fn is_a_list(path: &str) -> bool {
    path.ends_with(DOCKERS_LIST) || path.ends_with(PODMANS_LIST)
}

pub(super) fn has_a_recipe(tree: &Tree<'_>, _path: &str) -> bool {
    !recipes(tree).is_empty()
}

fn nearby_files(tree: &Tree<'_>) -> impl Iterator<Item = String> {
    let folders = FOLDERS.into_iter().filter(|folder| tree.has(folder));
    let below = folders.flat_map(|folder| {
        let names = files::names_in(&tree.root.join(folder)).into_iter();
        names.map(move |name| format!("{folder}/{name}"))
    });
    tree.names().iter().cloned().chain(below)
}

/// Tells whether a file is named like a recipe or a builder's list.
pub fn is_for_an_image(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    is_a_list(path) || name.contains("dockerfile") || name.contains("containerfile")
}

/// Finds names such as `Dockerfile`, `Dockerfile.prod` and `docker/api.Dockerfile`.
fn recipes<'a>(tree: &'a Tree<'_>) -> &'a [String] {
    let is_a_recipe = |path: &String| {
        is_for_an_image(path)
            && !is_a_list(path)
            && !path.ends_with(".md")
            && tree.root.join(path).is_file()
    };
    tree.recipes
        .get_or_init(|| nearby_files(tree).filter(is_a_recipe).collect())
}

/// A template, or syntax that the parser does not know, is judged by each line that copies.
fn ends_in_the_image(recipe: &str, path: &str) -> bool {
    if let Ok(parsed) = parse_dockerfile::parse(recipe) {
        return reaches_the_last_stage(&parsed, path);
    }
    let copies = |line: &&str| {
        let word = line.split_whitespace().next().unwrap_or_default();
        word.eq_ignore_ascii_case("COPY") || word.eq_ignore_ascii_case("ADD")
    };
    let may_copy_it = |line: &str| {
        line.contains("{{")
            || parse_dockerfile::parse(&format!("FROM scratch\n{line}"))
                .map_or(true, |parsed| reaches_the_last_stage(&parsed, path))
    };
    let joined = with_lf(recipe).replace("\\\n", " ");
    let lines = joined.replace("{%", "\n").replace("%}", "\n");
    lines.lines().filter(copies).any(may_copy_it)
}

/// Follows a file through the stages. Most that copy the whole tree only build from it, and are not shipped.
fn reaches_the_last_stage(recipe: &Dockerfile<'_>, path: &str) -> bool {
    let mut context = Image {
        places: BTreeSet::from([resolve(&[], path)]),
        ..Image::default()
    };
    for argument in recipe.global_args() {
        context.variables.assign(&argument.arguments.value);
    }
    // By name and by number.
    let mut earlier = BTreeMap::new();
    let mut last = Image::default();
    for (number, stage) in recipe.stages().enumerate() {
        last = build(&stage, &context, &earlier);
        earlier.insert(number.to_string(), last.clone());
        if let Some((_, name)) = &stage.from.as_ {
            earlier.insert(name.value.to_lowercase(), last.clone());
        }
    }
    !last.places.is_empty()
}

fn build(stage: &Stage<'_, '_>, context: &Image, earlier: &BTreeMap<String, Image>) -> Image {
    let named = |name: &str| {
        let name = context.variables.expand(name).to_lowercase();
        // A name that is completed only at the build could be that of any stage.
        match name.contains('$') && !name.contains([':', '/']) {
            true => earlier.values().find(|image| !image.places.is_empty()),
            false => earlier.get(&name),
        }
    };
    let mut image = named(&stage.from.image.value).cloned().unwrap_or_default();
    for instruction in stage.instructions {
        match instruction {
            Instruction::Arg(arg) => image
                .variables
                .declare(&arg.arguments.value, &context.variables),
            Instruction::Env(env) => image.variables.set(&env.arguments.value),
            Instruction::Workdir(folder) => image.workdir = image.place_of(&folder.arguments.value),
            Instruction::Add(add) => image.copy(context, &add.src, &add.dest.value),
            Instruction::Copy(copy) => {
                if let Some(origin) = stage_in(&copy.options).map_or(Some(context), named) {
                    image.copy(origin, &copy.src, &copy.dest.value);
                }
            }
            _ => {}
        }
    }
    image
}

impl Image {
    fn place_of(&self, path: &str) -> Place {
        resolve(&self.workdir, &self.variables.expand(path))
    }

    fn copy(&mut self, origin: &Image, sources: &[Source<'_>], target: &str) {
        let target = self.place_of(target);
        for source in sources {
            let Source::Path(source) = source else {
                continue;
            };
            let source = resolve(&[], &self.variables.expand(&source.value));
            let copies = origin
                .places
                .iter()
                .filter_map(|place| copied(place, &source, &target));
            let room = MAX_PLACES.saturating_sub(self.places.len());
            self.places.extend(copies.take(room));
        }
    }
}

impl Variables {
    /// One with no value stays as it is spelled.
    fn expand(&self, text: &str) -> String {
        let text = text.trim_matches(['"', '\'']);
        shellexpand::env_with_context_no_errors(text, |name| self.0.get(name)).into_owned()
    }

    /// Takes `A=1 B=2`.
    fn assign(&mut self, pairs: &str) {
        for pair in shell_words::split(pairs).unwrap_or_default() {
            if let Some((name, value)) = pair.split_once('=') {
                self.insert(name, value);
            }
        }
    }

    /// Takes `A=1 B`. A stage sees a variable from above the first `FROM` only once it has named it.
    fn declare(&mut self, arguments: &str, global: &Variables) {
        let named = arguments
            .split_whitespace()
            .filter_map(|name| global.0.get_key_value(name));
        self.0
            .extend(named.map(|(name, value)| (name.clone(), value.clone())));
        self.assign(arguments);
    }

    /// Also takes the older `A 1`.
    fn set(&mut self, arguments: &str) {
        match arguments.split_once(char::is_whitespace) {
            Some((name, value)) if !name.contains('=') => self.insert(name, value.trim()),
            _ => self.assign(arguments),
        }
    }

    fn insert(&mut self, name: &str, value: &str) {
        let value = self.expand(value);
        if value.len() <= MAX_VALUE_BYTES {
            self.0.insert(name.to_owned(), value);
        }
    }
}

fn stage_in<'a>(options: &'a [Flag<'_>]) -> Option<&'a str> {
    let from = options.iter().find(|flag| flag.name.value == "from")?;
    Some(&from.value.as_ref()?.value)
}

fn resolve(folder: &[String], path: &str) -> Place {
    let is_absolute = path.starts_with(['/', '$']);
    let mut place = if is_absolute {
        Vec::new()
    } else {
        folder.to_vec()
    };
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." => drop(place.pop()),
            _ => place.push(part.to_owned()),
        }
    }
    place
}

/// Returns where a file lands, if the source is that file or a folder above it.
fn copied(file: &[String], source: &[String], target: &[String]) -> Option<Place> {
    let is_unknown = |part: &str| part.starts_with('$');
    let differs = |(pattern, part): &(&String, &String)| pattern != part;
    for (pattern, part) in source.iter().zip(file).filter(differs) {
        // A variable that gets its value only at the build could stand for any number of folders.
        if is_unknown(pattern) || is_unknown(part) {
            let last = source.last()?;
            let may_end_there = is_unknown(last)
                || file
                    .iter()
                    .any(|part| is_unknown(part) || matches([last], part));
            return may_end_there.then(|| [target, &["$".to_owned()]].concat());
        }
        if !matches([pattern], part) {
            return None;
        }
    }
    if source.len() > file.len() {
        return None;
    }
    // Of a folder, only the content is copied.
    let kept = &file[source.len().min(file.len().saturating_sub(1))..];
    Some([target, kept].concat())
}

#[cfg(test)]
mod tests {
    use super::ends_in_the_image;

    const BUILD: &str = "FROM node AS Build\nWORKDIR /app\nCOPY . .\n";

    fn ships(recipe: &str) -> bool {
        ends_in_the_image(recipe, "memory/HANDOFF.md")
    }

    #[test]
    fn a_copy_of_the_tree_or_the_folder_ships_the_notes() {
        for copy in [
            "COPY . .",
            "copy --chown=app ./ /srv/",
            "ADD \\\r\n  . /srv",
            r#"COPY ["a.txt", ".", "/srv/"]"#,
            "COPY * /srv/",
            "COPY memory /srv",
            r#"COPY "." "/srv""#,
            "ARG FROM=.\nCOPY $FROM /srv",
            "ARG FROM\nCOPY ${FROM} /srv",
            "NEWER syntax\nCOPY . .",
        ] {
            assert!(ships(&format!("FROM python\r\n{copy}\r\n")), "{copy}");
        }
    }

    #[test]
    fn a_copy_of_other_files_does_not() {
        for copy in [
            "COPY src .",
            "COPY *.md .",
            "# COPY . .",
            "ARG JAR=target/*.jar\nCOPY ${JAR} app.jar",
            "COPY --from=nginx . .",
        ] {
            assert!(!ships(&format!("FROM python\n{copy}\n")), "{copy}");
        }
    }

    #[test]
    fn an_earlier_stage_counts_for_what_the_last_takes_of_it() {
        for (last, expected) in [
            ("FROM nginx\nCOPY --from=build /app/dist /srv", false),
            ("FROM nginx\nCOPY --from=build /app /srv", true),
            ("FROM nginx\nCOPY --from=0 app/ /srv", true),
            ("FROM build\nRUN true", true),
        ] {
            assert_eq!(ships(&format!("{BUILD}{last}\n")), expected, "{last}");
        }
    }

    #[test]
    fn variables_are_followed_through_the_stages() {
        for (folder, source, expected) in [
            ("WORKDIR $APP", "${APP}", true),
            ("ENV APP=/srv/app\nWORKDIR $APP", "/srv/app", true),
            ("ENV APP /srv/app\nWORKDIR $APP", "/srv/app/dist", false),
        ] {
            let recipe = format!(
                "FROM a AS one\n{folder}\nCOPY . .\nFROM b\nCOPY --from=one {source} /srv\n"
            );
            assert_eq!(ships(&recipe), expected, "{recipe}");
        }
        assert!(ships(&format!("ARG LAST=build\n{BUILD}FROM $LAST\n")));
    }

    #[test]
    fn a_variable_with_no_known_value_could_name_anything() {
        for (recipe, expected) in [
            (
                "FROM a AS b\nWORKDIR $HOME/app\nCOPY . .\nFROM c\nCOPY --from=b /home/node/app /srv",
                true,
            ),
            ("ARG LAST\nFROM a AS b\nCOPY . .\nFROM $LAST", true),
            ("ARG TAG\nFROM a AS b\nCOPY . .\nFROM node:$TAG", false),
            ("ARG SRC=src\nFROM a\nCOPY ./$SRC /app", true),
            ("FROM a\nCOPY $TOP/memory /app", true),
            ("FROM a\nCOPY $TARGETPLATFORM/program /usr/bin/", false),
            ("ARG SRC=src\nFROM a\nARG SRC\nCOPY ./$SRC /app", false),
        ] {
            assert_eq!(ships(recipe), expected, "{recipe}");
        }
    }

    #[test]
    fn what_cannot_be_parsed_counts_only_for_its_copies() {
        for copy in [
            "copy . /s",
            "COPY a.json \\\r\n . /s/",
            "COPY {{ source }} /s/",
            "{% if y %}COPY . /s{% endif %}",
        ] {
            assert!(ships(&format!("{{% if x %}}\nFROM a\n{copy}\n")), "{copy}");
        }
        assert!(!ships("{% if x %}\nFROM a\nCOPY src /s\n"));
        assert!(!ships("class DockerfileParser {}\n"));
    }
}
