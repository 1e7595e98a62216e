"""The manifests that are measured. They are the same in every run."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

APPS_IN_A_NAMESPACE = 10
RENAMING = """namePrefix: prod-
commonAnnotations: {example.com/stage: production}
images:
  - {name: example.com/shop/app-1, newTag: 1.5.0}
"""


def head(api_version: str, kind: str, name: str, namespace: str) -> str:
    metadata = f"metadata:\n  name: {name}\n  namespace: {namespace}\n  labels:\n    app: {name}\n"
    return f"apiVersion: {api_version}\nkind: {kind}\n{metadata}"


def deployment(name: str, namespace: str, *, replicas: bool = True, memory: str = "256Mi") -> str:
    """39 lines, with `replicas`."""
    return f"""{head("apps/v1", "Deployment", name, namespace)}spec:
  {"replicas: 3" if replicas else "revisionHistoryLimit: 3"}
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      serviceAccountName: {name}
      containers:
        - name: web
          image: example.com/shop/{name}:1.4.2
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - configMapRef:
                name: {name}
          resources:
            requests:
              cpu: 250m
              memory: {memory}
            limits:
              memory: 512Mi
          readinessProbe:
            httpGet:
              path: /ready
              port: http
            periodSeconds: 5
"""


def deployments(lines: int) -> str:
    """As many Deployments as fit in `lines`."""
    return "---\n".join(deployment(f"web-{number}", "shop") for number in range((lines + 1) // 40))


def app(name: str, namespace: str, memory: str) -> Iterator[tuple[str, str]]:
    """Eight objects that refer to each other, each with a name for its file."""
    yield "deployment", deployment(name, namespace, replicas=False, memory=memory)
    bodies = {
        ("v1", "ServiceAccount"): "automountServiceAccountToken: false\n",
        ("v1", "ConfigMap"): f"""data:
  LOG_LEVEL: info
  DATABASE_URL: postgres://db.{namespace}.svc:5432/{name}
  FEATURES: |
    checkout=on
    recommendations=off
""",
        ("v1", "Service"): f"""spec:
  selector:
    app: {name}
  ports:
    - name: http
      port: 80
      targetPort: http
""",
        ("networking.k8s.io/v1", "Ingress"): f"""spec:
  rules:
    - host: {name}.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {name}
                port:
                  name: http
""",
        ("autoscaling/v2", "HorizontalPodAutoscaler"): f"""spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {name}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
""",
        ("policy/v1", "PodDisruptionBudget"): f"""spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: {name}
""",
        ("batch/v1", "CronJob"): f"""spec:
  schedule: "15 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          serviceAccountName: {name}
          restartPolicy: OnFailure
          containers:
            - name: tidy
              image: example.com/shop/{name}:1.4.2
              args: ["tidy", "--older-than", "30d"]
              env:
                - name: DATABASE_URL
                  valueFrom:
                    configMapKeyRef:
                      name: {name}
                      key: DATABASE_URL
""",
    }
    for (api_version, kind), body in bodies.items():
        yield kind.lower(), head(api_version, kind, name, namespace) + body


def policies(namespace: str) -> Iterator[tuple[str, str]]:
    """A LimitRange and a quota, which concern every workload of the namespace."""
    defaults = """spec:
  limits:
    - type: Container
      defaultRequest: {cpu: 100m, memory: 128Mi}
      default: {memory: 256Mi}
"""
    yield "limitrange", head("v1", "LimitRange", "defaults", namespace) + defaults
    quota = 'spec:\n  hard:\n    requests.cpu: "100000"\n    requests.memory: 100Ti\n'
    yield "quota", head("v1", "ResourceQuota", "compute", namespace) + quota


@dataclass(frozen=True)
class Layout:
    name: str
    # The path of an object's file. Objects with one path share the file.
    path: str
    one_namespace: bool
    # The folders at this depth and below each get a kustomization of what is in them.
    kustomized_from: int | None = None
    # What the kustomization of the top folder does besides.
    overlay: str = ""

    def objects(self) -> Iterator[tuple[str, str]]:
        """Without end. One app in twenty has a mistake, so that there is something to report."""
        for number in itertools.count():
            team, place = (0, number) if self.one_namespace else divmod(number, APPS_IN_A_NAMESPACE)
            name, namespace = f"app-{number}", f"team-{team}"
            for kind, text in policies(namespace) if place == 0 else ():
                yield self.path.format(namespace=namespace, app="policies", kind=kind), text
            for kind, text in app(name, namespace, "256m" if number % 20 == 19 else "256Mi"):
                yield self.path.format(namespace=namespace, app=name, kind=kind), text

    def write(self, scratch: Path, objects: int) -> Path:
        """A folder under `scratch` with that many objects, which is made on first use."""
        root = scratch / f"{self.name.replace(' ', '-')}-{objects}"
        if not root.exists():
            files: defaultdict[Path, list[str]] = defaultdict(list)
            for path, text in itertools.islice(self.objects(), objects):
                files[root / path].append(text)
            for file, texts in files.items():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text("---\n".join(texts))
            for folder in [root, *filter(Path.is_dir, root.rglob("*"))]:
                depth = len(folder.relative_to(root).parts)
                if self.kustomized_from is not None and depth >= self.kustomized_from:
                    entries = "".join(f"  - {entry.name}\n" for entry in sorted(folder.iterdir()))
                    labels = f"labels:\n  - pairs: {{level-{depth}: shop}}\n"
                    overlay = self.overlay if depth == 0 else ""
                    (folder / "kustomization.yaml").write_text(f"resources:\n{entries}{labels}{overlay}")
        return root


MANY_FOLDERS = Layout("many folders", "{namespace}/{app}/{kind}.yaml", one_namespace=False)
ONE_FOLDER = Layout("one folder", "{namespace}-{app}-{kind}.yaml", one_namespace=False)
ONE_NAMESPACE = Layout("one namespace", "{app}/{kind}.yaml", one_namespace=True)
CROWDED = Layout("one folder and namespace", "{app}-{kind}.yaml", one_namespace=True)
ONE_FILE = Layout("one file", "all.yaml", one_namespace=True)
OWN_BUILDS = Layout("a build for each app", MANY_FOLDERS.path, one_namespace=False, kustomized_from=2)
ONE_BUILD = Layout("one build of all", MANY_FOLDERS.path, one_namespace=False, kustomized_from=0)
RENAMED = Layout("one build that renames all", MANY_FOLDERS.path, False, kustomized_from=0, overlay=RENAMING)
LAYOUTS = [MANY_FOLDERS, ONE_FOLDER, ONE_NAMESPACE, CROWDED, ONE_FILE]


def overlays(scratch: Path, count: int) -> Path:
    """A base of five apps, and that many overlays, each with a namespace and a prefix of its own."""
    root = scratch / f"overlays-{count}"
    base = {f"app-{n}-{kind}.yaml": text for n in range(5) for kind, text in app(f"app-{n}", "shop", "256Mi")}
    files = {f"base/{name}": text for name, text in base.items()}
    files["base/kustomization.yaml"] = f"resources: [{', '.join(base)}]\n"
    for n in range(count):
        files[f"tenant-{n}/kustomization.yaml"] = f"resources: [../base]\nnamespace: t{n}\nnamePrefix: t{n}-\n"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root
