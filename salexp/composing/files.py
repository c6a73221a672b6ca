"""One YAML file of settings, read so that text stays text and no number is misread."""

import re
from pathlib import Path

import yaml

from salexp._util.defaults import MANDATORY
from salexp._util.keys import Settings
from salexp.composing.verbs import Verb
from salexp.errors import InputError
from salexp.planning.schema import CELL_KEYS
from salexp.storage.configs import escaped, is_from_first_release

# Stands for an unquoted ???, which a merge would otherwise fill from the defaults unseen.
UNSET = "\0unset"

_TAG = "tag:yaml.org,2002:"
_OTHER_BASE = re.compile(r"[-+]?(0[\d_]+|.*:.*)")
_EXPONENT = re.compile(r"[-+]?\d[\d_]*(\.[\d_]*)?[eE][-+]?\d+")  # a float to Hydra, but text to YAML 1.1
_SECTION = re.compile(r"^(parts\.[^.]*\.)?(cases\.)?")


def read_settings(path: Path, package: str, verb: Verb) -> Settings:
    """The file's content, whose keys lie under the dotted `package`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        loader = _Loader(text, path, verb)
        if node := loader.get_single_node():
            loader.retag(node, package)
        content = loader.construct_document(node) if node else {}
    except (yaml.YAMLError, UnicodeDecodeError, OSError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines of `key: value`")
    return content


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str, path: Path, verb: Verb) -> None:
        super().__init__(text)
        self.path, self.verb = path, verb
        self.is_literal = is_from_first_release(path)

    def retag(self, node: yaml.Node, key: str, *, in_list: bool = False, of_plugin: bool = False) -> None:
        """Decide each value's type by its key, and not by its looks alone."""
        if isinstance(node, yaml.ScalarNode):
            key = _SECTION.sub("", key)
            self._retag_scalar(node, key, in_list, is_text=self.verb.is_text(key) and not of_plugin)
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self.retag(item, key, in_list=True, of_plugin=of_plugin)
        else:
            names = [str(name.value) for name, _ in node.value]
            for place, (name, value) in enumerate(node.value):
                if name.value in names[:place]:
                    raise self._refusal(name, f"{name.value} is given twice")
                if name.tag == f"{_TAG}merge":
                    self.retag(value, key, of_plugin=of_plugin)
                    continue
                name.tag = f"{_TAG}str"
                inner = f"{key}.{name.value}" if key else names[place]
                self.retag(value, inner, of_plugin=of_plugin or "_target_" in names)

    def _retag_scalar(self, node: yaml.ScalarNode, key: str, in_list: bool, is_text: bool) -> None:
        kind = node.tag.removeprefix(_TAG)
        if self.is_literal and key not in CELL_KEYS:
            node.value = escaped(node.value)
        elif node.style is not None:
            return
        elif node.value == MANDATORY:
            node.value = UNSET
        elif (is_text and (in_list or kind != "null")) or kind in ("timestamp", "value"):
            node.tag = f"{_TAG}str"
        elif kind in ("int", "float") and _OTHER_BASE.fullmatch(node.value):
            advice = "Write a range as 10..40:5, a number with no leading zero, and text in quotes"
            raise self._refusal(node, f"YAML would misread {node.value}. {advice}")
        elif _EXPONENT.fullmatch(node.value):
            node.tag = f"{_TAG}float"

    def _refusal(self, node: yaml.Node, cause: str) -> InputError:
        return InputError(f"{self.path}, line {node.start_mark.line + 1}: {cause}")
