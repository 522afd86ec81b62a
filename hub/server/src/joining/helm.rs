use crate::settings::Settings;

/// The command that installs a spoke, or gives a new token to one that `has_joined`.
pub fn install_line(settings: &Settings, token: &str, has_joined: bool) -> String {
    // `--reuse-values` would render a newer chart without its new defaults.
    let verb = if has_joined { "upgrade --install --reset-then-reuse-values" } else { "install" };
    let chart = quote(&settings.spoke_chart);
    let mut line =
        format!("helm {verb} comal-spoke {chart} --namespace comal-system --create-namespace --set join.token={token}");
    if has_joined {
        // The chart refuses a token beside the Secret of an earlier one.
        line += " --set join.existingSecret=";
    }
    for value in settings.spoke_set.iter().filter(|value| !value.is_empty()) {
        line += &format!(" --set {}", quote(value));
    }
    line
}

/// Makes `word` one literal argument in a POSIX shell.
fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=@+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn the_line_has_its_public_form() {
        let settings = Settings::from_flags(&["--spoke-set", "a=1, b.c=2,", "--spoke-set", "d[0]=3"]).unwrap();
        assert_eq!(
            install_line(&settings, "T", false),
            "helm install comal-spoke charts/comal-spoke --namespace comal-system --create-namespace \
             --set join.token=T --set a=1 --set b.c=2 --set 'd[0]=3'"
        );
        assert_eq!(
            install_line(&Settings::from_flags(&[]).unwrap(), "T", true),
            "helm upgrade --install --reset-then-reuse-values comal-spoke charts/comal-spoke --namespace comal-system \
             --create-namespace --set join.token=T --set join.existingSecret="
        );
    }

    #[test]
    fn a_shell_gives_every_word_back() {
        for word in ["plain", "", "two words", "it's", "$(echo a)`echo b`", "~", "*", r#"a\"b;c"#, "é#"] {
            let output = Command::new("sh").arg("-c").arg(format!("printf '<%s>' {}", quote(word))).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("<{word}>"));
        }
    }
}
