//! What a container image takes from a work tree.

use std::collections::{BTreeSet, HashMap};

use parse_dockerfile::{Flag, Instruction, Source, Stage};

use super::tree::{List, Tree, matches};

const DOCKERFILE: &str = "Dockerfile";
const CONTAINERFILE: &str = "Containerfile";

/// Copies of one file that are followed in a stage, since each `COPY --from` can double them.
const MAX_PLACES: usize = 16;

/// A path from the top of the context or of an image, by its parts.
type Place = Vec<String>;

/// Where one file stands in a stage, and the stage's current folder.
#[derive(Clone, Default)]
struct Image {
    places: BTreeSet<Place>,
    workdir: Place,
}

pub(super) fn by_the_usual_list(tree: &Tree<'_>, path: &str) -> bool {
    !tree.has(List::DOCKERFILES_OWN.name) && takes(tree, DOCKERFILE, path)
        || !tree.has(List::PODMAN.name) && takes(tree, CONTAINERFILE, path)
}

pub(super) fn by_the_dockerfiles_own_list(tree: &Tree<'_>, path: &str) -> bool {
    tree.has(List::DOCKERFILES_OWN.name) && takes(tree, DOCKERFILE, path)
}

pub(super) fn by_podmans_list(tree: &Tree<'_>, path: &str) -> bool {
    tree.has(List::PODMAN.name)
        && (takes(tree, CONTAINERFILE, path) || takes(tree, DOCKERFILE, path))
}

fn takes(tree: &Tree<'_>, recipe: &str, path: &str) -> bool {
    tree.has(recipe)
        && tree
            .text(recipe)
            .is_some_and(|text| ends_in_the_image(&text, path))
}

/// Follows a file through the stages. Most that copy the whole tree only build from it, and are not shipped.
fn ends_in_the_image(recipe: &str, path: &str) -> bool {
    let Ok(recipe) = parse_dockerfile::parse(recipe) else {
        return false;
    };
    let context = Image {
        places: BTreeSet::from([resolve(&[], path)]),
        ..Image::default()
    };
    // By name and by number.
    let mut earlier = HashMap::new();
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

fn build(stage: &Stage<'_, '_>, context: &Image, earlier: &HashMap<String, Image>) -> Image {
    let named = |name: &str| earlier.get(&name.to_lowercase());
    let mut image = named(&stage.from.image.value).cloned().unwrap_or_default();
    for instruction in stage.instructions {
        let (options, sources, target) = match instruction {
            Instruction::Copy(copy) => (&copy.options, &copy.src, &copy.dest),
            Instruction::Add(add) => (&add.options, &add.src, &add.dest),
            Instruction::Workdir(folder) => {
                image.workdir = resolve(&image.workdir, folder.arguments.value.trim_matches('"'));
                continue;
            }
            _ => continue,
        };
        let Some(origin) = stage_in(options).map_or(Some(context), named) else {
            continue;
        };
        let target = resolve(&image.workdir, &target.value);
        for source in sources {
            let Source::Path(source) = source else {
                continue;
            };
            let source = resolve(&[], &source.value);
            let copies = origin
                .places
                .iter()
                .filter_map(|place| copied(place, &source, &target));
            let room = MAX_PLACES.saturating_sub(image.places.len());
            image.places.extend(copies.take(room));
        }
    }
    image
}

fn stage_in<'a>(options: &'a [Flag<'_>]) -> Option<&'a str> {
    let from = options.iter().find(|flag| flag.name.value == "from")?;
    Some(&from.value.as_ref()?.value)
}

/// A variable stays as it is spelled, so that two uses of it name one folder.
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
            _ => place.push(part.replace(['{', '}'], "")),
        }
    }
    place
}

/// Returns where a file lands, if the source is that file or a folder above it.
fn copied(file: &[String], source: &[String], target: &[String]) -> Option<Place> {
    let fits = |(pattern, part): (&String, &String)| pattern == part || matches([pattern], part);
    if source.len() > file.len() || !source.iter().zip(file).all(fits) {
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
        assert!(ships(
            "FROM a AS one\nWORKDIR $APP\nCOPY . .\nFROM b\nCOPY --from=one ${APP} /srv\n"
        ));
    }
}
