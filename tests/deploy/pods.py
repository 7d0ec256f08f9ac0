"""What the manifests tell a kubelet to run."""

import base64
import re
import subprocess

import yaml

from tests.infrastructure import tool


def render(folder):
    """The resources of a kustomization, by kind and name."""
    text = subprocess.run(
        [tool("kubectl"), "kustomize", folder], capture_output=True, check=True
    ).stdout
    return {(own["kind"], own["metadata"]["name"]): own for own in yaml.safe_load_all(text)}


def of_kind(resources, kind):
    return {name: resource for (own, name), resource in resources.items() if own == kind}


class Pod:
    """The pod of a Deployment or a StatefulSet."""

    def __init__(self, resources, name, kind="Deployment"):
        self._resources = resources
        self.spec = resources[kind, name]["spec"]["template"]["spec"]
        (self.container,) = self.spec["containers"]

    def environment(self, pod_name=""):
        variables = {}
        for source in self.container["envFrom"]:
            if "secretRef" in source:
                variables |= self._secret(source["secretRef"]["name"])
            else:
                variables |= self._resources["ConfigMap", source["configMapRef"]["name"]]["data"]
        for variable in self.container["env"]:
            if "value" in variable:
                value = re.sub(r"\$\((\w+)\)", lambda named: variables[named[1]], variable["value"])
            elif reference := variable["valueFrom"].get("secretKeyRef"):
                value = self._secret(reference["name"])[reference["key"]]
            else:
                value = pod_name
            variables[variable["name"]] = value
        return variables

    def write_volumes(self, folder):
        """A folder for each volume, filled from its Secret or ConfigMap, by its path in the pod."""
        volumes = {volume["name"]: volume for volume in self.spec["volumes"]}
        folders = {}
        for mount in self.container["volumeMounts"]:
            own = folder / mount["name"]
            own.mkdir(parents=True, exist_ok=True)
            for name, text in self._files(volumes.get(mount["name"], {})).items():
                (own / name).write_text(text)
            folders[mount["mountPath"]] = own
        return folders

    def _files(self, volume):
        if "configMap" in volume:
            return self._resources["ConfigMap", volume["configMap"]["name"]]["data"]
        if "secret" not in volume:
            return {}
        files = self._secret(volume["secret"]["secretName"])
        if "items" in volume["secret"]:
            return {item["path"]: files[item["key"]] for item in volume["secret"]["items"]}
        return files

    def _secret(self, name):
        held = self._resources["Secret", name]["data"]
        return {key: base64.b64decode(value).decode() for key, value in held.items()}


def move(text, moves):
    """The text with other addresses and paths, each replaced once."""
    longest_first = sorted(moves, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda old: str(moves[old[0]]), text)
