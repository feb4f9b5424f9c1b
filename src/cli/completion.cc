#include "cli/completion.h"

#include <fmt/core.h>

#include <memory>

namespace fleetlens {
namespace {

// What a flag's value or an operand can be completed with, going by the name that the help gives it.
struct Offer {
  std::string_view bash;  // A case of the script's last step.
  std::string_view zsh;   // An action of _arguments.
};

Offer OfferFor(std::string_view value_name) {
  if (value_name == "FILE" || value_name == "PATH") return {"file", "_files"};
  if (value_name == "DIR") return {"folder", "_files -/"};
  if (value_name == "BOOL") return {"bool", "(true false)"};
  return {"other", " "};
}

// Bash breaks words at = and :, so a flag's value can be several words. Only a known command moves on.
constexpr std::string_view kBashDriver = R"bash(
_fleetlens() {
    local -A flags
    local commands operand offer='' path='' word i current=${COMP_WORDS[COMP_CWORD]}
    _fleetlens_describe ''
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = || $word == : ]]; then
            offer=${offer:-other}
        elif [[ -n $offer ]]; then
            offer=''
        elif [[ $word == -* ]]; then
            offer=${flags[$word]-}
        elif [[ " $commands " == *" $word "* ]]; then
            path+=${path:+ }$word
            _fleetlens_describe "$path"
        fi
    done
    [[ $current == = ]] && current=''
    if [[ -z $offer ]]; then
        if [[ $current == -* ]]; then offer=flag; elif [[ -n $commands ]]; then offer='command'; else offer=$operand; fi
    fi
    COMPREPLY=()
    case $offer in
        flag) mapfile -t COMPREPLY < <(compgen -W "${!flags[*]}" -- "$current") ;;
        command) mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current") ;;
        bool) mapfile -t COMPREPLY < <(compgen -W 'true false' -- "$current") ;;
        file) compopt -o default ;;
        folder) compopt -o dirnames ;;
    esac
}
complete -F _fleetlens fleetlens
)bash";

void AddBashCases(const CommandSpec& command, const std::string& path, std::string& script) {
  std::string names;
  for (const CommandSpec& sub : command.subcommands) names += (names.empty() ? "" : " ") + sub.name;
  std::string flags = "[--help]=''";
  for (const Flag& flag : command.flags) {
    const std::string_view offer = flag.value_name.empty() ? "''" : OfferFor(flag.value_name).bash;
    flags += fmt::format(" [--{}]={}", flag.name, offer);
    if (flag.letter != 0) flags += fmt::format(" [-{}]={}", flag.letter, offer);
  }
  script += fmt::format("        '{}') commands='{}' operand='{}' flags=({}) ;;\n", path, names,
                        command.operand.name.empty() ? "flag" : OfferFor(command.operand.name).bash, flags);
  for (const CommandSpec& sub : command.subcommands)
    AddBashCases(sub, path.empty() ? sub.name : path + " " + sub.name, script);
}

// Text for inside single quotes, with a backslash before each of `special`.
std::string ZshText(std::string_view text, std::string_view special) {
  std::string quoted;
  for (const char c : text) {
    if (special.contains(c)) quoted += '\\';
    if (c == '\'') quoted += "'\\'";
    quoted += c == '\n' ? ' ' : c;
  }
  return quoted;
}

std::string ZshFlag(const Flag& flag, const std::string& spelling) {
  const std::string value = flag.value_name.empty() ? ""
                                                    : fmt::format(":{}:{}", ZshText(flag.value_name, "\\:"),
                                                                  OfferFor(flag.value_name).zsh);
  return fmt::format(" \\\n    '{}{}{}[{}]{}'", flag.repeatable ? "*" : "", spelling,
                     !value.empty() && spelling.starts_with("--") ? "=" : "", ZshText(flag.help, "\\[]"),
                     value);
}

void AddZshFunctions(const CommandSpec& command, const std::string& function, std::string& script) {
  script += fmt::format("\n{}() {{\n  local context state state_descr line\n  local -A opt_args\n", function);
  script += "  _arguments '--help[Print the help]'";
  for (const Flag& flag : command.flags) {
    script += ZshFlag(flag, "--" + flag.name);
    if (flag.letter != 0) script += ZshFlag(flag, {'-', flag.letter});
  }
  if (const Flag& operand = command.operand; !operand.name.empty()) {
    script += fmt::format(" \\\n    '{}:{}:{}'", operand.repeatable ? "*" : "1", ZshText(operand.name, "\\:"),
                          OfferFor(operand.name).zsh);
  }
  if (command.subcommands.empty()) {
    script += "\n}\n";
    return;
  }
  script += " \\\n    '1:command:->command' '*::argument:->argument' && return\n  local -a names=(\n";
  for (const CommandSpec& sub : command.subcommands)
    script += fmt::format("    '{}:{}'\n", sub.name, ZshText(sub.summary, "\\"));
  script += fmt::format(R"zsh(  )
  case $state in
    command) _describe command names ;;
    argument) (( $+functions[{0}_$line[1]] )) && {0}_$line[1] ;;
  esac
}}
)zsh",
                        function);
  for (const CommandSpec& sub : command.subcommands) AddZshFunctions(sub, function + "_" + sub.name, script);
}

CommandSpec WholeProgram(const std::vector<CommandSpec>& commands) {
  return {.flags = {{"version", "", "Print the version"}}, .subcommands = commands};
}

}  // namespace

std::string BashCompletion(const std::vector<CommandSpec>& commands) {
  std::string script =
      "# shellcheck shell=bash\n# Made by 'fleetlens completion bash'.\n_fleetlens_describe() {\n    case $1 "
      "in\n";
  AddBashCases(WholeProgram(commands), "", script);
  return fmt::format("{}    esac\n}}\n{}", script, kBashDriver);
}

std::string ZshCompletion(const std::vector<CommandSpec>& commands) {
  std::string script = "#compdef fleetlens\n# Made by 'fleetlens completion zsh'.\n";
  AddZshFunctions(WholeProgram(commands), "_fleetlens", script);
  return script +
         "\nif [[ $funcstack[1] == _fleetlens ]]; then _fleetlens \"$@\"; else compdef _fleetlens fleetlens; "
         "fi\n";
}

std::vector<CommandSpec> WithCompletion(std::vector<CommandSpec> commands) {
  commands.push_back(
      {.name = "completion",
       .summary = "Print the script with which a shell completes commands and flags",
       .examples = "  fleetlens completion bash > /etc/bash_completion.d/fleetlens",
       .subcommands = {{.name = "bash",
                        .summary = "For bash",
                        .examples = "  fleetlens completion bash > "
                                    "~/.local/share/bash-completion/completions/fleetlens"},
                       {.name = "zsh",
                        .summary = "For zsh",
                        .examples = "  fleetlens completion zsh > \"$fpath[1]/_fleetlens\""}}});
  const auto all = std::make_shared<const std::vector<CommandSpec>>(commands);
  std::vector<CommandSpec>& shells = commands.back().subcommands;
  shells[0].run = [all](const Arguments& /*none*/) { return Print(BashCompletion(*all)); };
  shells[1].run = [all](const Arguments& /*none*/) { return Print(ZshCompletion(*all)); };
  return commands;
}

}  // namespace fleetlens
