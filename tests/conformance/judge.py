"""A real API server's verdict on an object. Objects are sent as dry runs; only `store` persists, and only inert kinds."""

from __future__ import annotations

import copy
import http.client
import json
import re

from apiserver import ApiServer, Json
from pods import pod_of

import yaml

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Storing any other kind (a webhook, an APIService) could make the server call out.
STORABLE = {"Namespace", "LimitRange", "ResourceQuota", "CustomResourceDefinition"}
CLUSTER_SPECIFIC_ERROR = re.compile(
    r"failed to allocate|already allocated|not in the valid range|not configured (on|for)|admin access to devices"
)


def split_documents(text: str) -> list[str]:
    return [part for part in re.split(r"^---(?:[ \t].*)?\r?\n", text, flags=re.MULTILINE) if part.strip()]


class Judge:
    def __init__(self, server: ApiServer) -> None:
        self._server = server
        self._resources: dict[str, dict[str, Json]] = {}

    def request(self, method: str, path: str, body: str | None = None) -> tuple[int, str, list[str]]:
        reply = self._server.request(method, path, body)
        return reply.status, reply.body, reply.warnings

    def collection(self, obj: Json) -> str | None:
        version = obj["apiVersion"]
        if not re.fullmatch(r"([a-z0-9.-]+/)?v[a-z0-9]+", version):
            return None
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if root not in self._resources:
            status, body, _ = self.request("GET", root)
            listed = json.loads(body)["resources"] if status == 200 else []
            self._resources[root] = {entry["kind"]: entry for entry in listed if "/" not in entry["name"]}
        resource = self._resources[root].get(obj["kind"])
        if resource is None:
            return None
        metadata = obj.get("metadata")
        namespace = metadata.get("namespace") if isinstance(metadata, dict) else None
        if not (isinstance(namespace, str) and re.fullmatch(r"[\w.-]+", namespace, re.ASCII)):
            namespace = "default"
        scope = f"/namespaces/{namespace}" if resource["namespaced"] else ""
        return f"{root}{scope}/{resource['name']}"

    def store(self, obj: Json) -> bool:
        if obj["kind"] not in STORABLE:
            raise ValueError(f"refusing to store a {obj['kind']}")
        obj = copy.deepcopy(obj)
        obj.get("spec", {}).pop("conversion", None)
        status, body, _ = self.request("POST", self.collection(obj), json.dumps(obj, default=str))
        if status == 201 and obj["kind"] == "ResourceQuota":
            # A quota counts only once its controller, which does not run here, has filled in its status.
            hard = obj["spec"]["hard"]
            active = json.loads(body) | {"status": {"hard": hard, "used": dict.fromkeys(hard, "0")}}
            self.request("PUT", f"{self.collection(obj)}/{obj['metadata']['name']}/status", json.dumps(active))
        self._resources.clear()
        return status == 201

    def verdict(self, text: str) -> Json:
        """`verdict` is accepted, rejected, pods-rejected (the workload is stored but
        can create no Pod) or unknown (kind not served, or it depends on the cluster)."""
        obj = json.loads(text) if text.startswith('{"') else yaml.load(text, LOADER)
        collection = self.collection(obj)
        if collection is None:
            return {"verdict": "unknown"}
        try:
            status, body, warnings = self.request("POST", f"{collection}?dryRun=All&fieldValidation=Strict", text)
        except http.client.RemoteDisconnected:
            # A few odd objects make the server's handler panic. If the server is gone, the next request fails.
            return {"verdict": "unknown"}
        reply = json.loads(body)
        if status in (400, 422) or (status == 403 and obj["kind"] in ("Pod", "PersistentVolumeClaim")):
            if CLUSTER_SPECIFIC_ERROR.search(reply["message"]):
                return {"verdict": "unknown"}
            causes = (reply.get("details") or {}).get("causes") or [{"message": reply["message"]}]
            return {
                "verdict": "rejected",
                "causes": [{"field": c.get("field", ""), "message": c["message"]} for c in causes],
            }
        if status != 201:
            return {"verdict": "unknown"}
        result: Json = {
            "verdict": "accepted",
            "warnings": [w.split(" ", 2)[2][1:-1].replace('\\"', '"') for w in warnings],
            "stored": reply,
        }
        if obj["kind"] == "Pod":
            result["qos"] = reply["status"]["qosClass"]
            containers = reply["spec"].get("initContainers", []) + reply["spec"]["containers"]
            result["resources"] = {container["name"]: container["resources"] for container in containers}
        elif pod := pod_of(reply):
            made = self.verdict(json.dumps(pod))
            if made["verdict"] == "rejected":
                return {"verdict": "pods-rejected", "causes": made["causes"]}
            result |= {key: made[key] for key in ("qos", "resources") if key in made}
        return result
