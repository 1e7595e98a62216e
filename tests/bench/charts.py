"""Writes charts in the style of the large public ones: a library of helpers, and many values that are left empty."""

from pathlib import Path

COMPONENTS = ("primary", "replica", "sentinel", "metrics")
# What a user may give each pod, and what the library renders if they do.
POD_OPTIONS = [
    "affinity",
    "dnsConfig",
    "hostAliases",
    "imagePullSecrets",
    "initContainers",
    "nodeSelector",
    "tolerations",
    "topologySpreadConstraints",
    "volumes",
]
SETTINGS = 110
UNUSED_HELPERS = 100

LIBRARY = """{{- define "lib.name" -}}
{{- $name := default .Chart.Name .Values.nameOverride -}}
{{- if contains $name .Release.Name -}}
{{- .Release.Name | trunc 63 | trimSuffix "-" -}}
{{- else -}}
{{- printf "%s-%s" .Release.Name $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}
{{- end -}}

{{- define "lib.render" -}}
{{- $text := typeIs "string" .value | ternary .value (.value | toYaml) }}
{{- if contains "{{" (toJson .value) }}{{ tpl $text .root }}{{ else }}{{ $text }}{{ end }}
{{- end -}}

{{- define "lib.merge" -}}
{{- $all := dict -}}
{{- range .values -}}
{{- $all = include "lib.render" (dict "value" . "root" $.root) | fromYaml | merge $all -}}
{{- end -}}
{{ $all | toYaml }}
{{- end -}}

{{- define "lib.selector" -}}
app.kubernetes.io/name: {{ .root.Chart.Name }}
app.kubernetes.io/instance: {{ .root.Release.Name }}
app.kubernetes.io/component: {{ .component }}
{{- end -}}

{{- define "lib.labels" -}}
{{- $own := dict "helm.sh/chart" (printf "%s-%s" .root.Chart.Name .root.Chart.Version) -}}
{{- $all := list .root.Values.labels (include "lib.selector" .) $own -}}
{{ include "lib.merge" (dict "values" $all "root" .root) }}
{{- end -}}
"""
UNUSED_HELPER = """
{{/*
Gives the value of a setting, or else that of the chart's parent, and stops the render if it has neither.
*/}}
{{- define "lib.settingNUMBER" -}}
{{- $found := "" -}}
{{- range $key := splitList "." .path -}}
  {{- if and (kindIs "map" $.values) (hasKey $.values $key) -}}
    {{- $found = index $.values $key | toString | trimAll " " -}}
  {{- else if ((.root.Values.global).settings) -}}
    {{- $found = get $.root.Values.global.settings $key | default $found -}}
  {{- end -}}
{{- end -}}
{{- required (printf "Setting %s of %s needs a value." .path .root.Chart.Name) $found | quote -}}
{{- end -}}
"""
METADATA = """metadata:
  name: {{ include "lib.name" . }}-PART
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "lib.labels" (dict "component" "PART" "root" $) | nindent 4 }}
  {{- with .Values.PART.annotations }}
  annotations: {{- include "lib.render" (dict "value" . "root" $) | nindent 4 }}
  {{- end }}
"""
SELECTOR = '{{- include "lib.selector" (dict "component" "PART" "root" $) | nindent DEPTH }}'
SETTING = """            {{- if .Values.PART.settings.optionNUMBER.enabled }}
            - name: OPTION_NUMBER
              value: {{ include "lib.render" (dict "value" .Values.PART.settings.optionNUMBER.value "root" $) | quote }}
            {{- else if .Values.PART.settings.optionNUMBER.secret }}
            - name: OPTION_NUMBER
              valueFrom:
                secretKeyRef: {name: {{ .Values.PART.settings.optionNUMBER.secret | quote }}, key: option}
            {{- end }}
"""
POD_OPTION = """      {{- with .Values.PART.OPTION }}
      OPTION: {{- include "lib.render" (dict "value" . "root" $) | nindent 8 }}
      {{- end }}
"""
WORKLOAD = (
    f"""apiVersion: apps/v1
kind: Deployment
{METADATA}spec:
  replicas: {{{{ .Values.PART.replicas }}}}
  selector:
    matchLabels: {SELECTOR.replace("DEPTH", "6")}
"""
    + """  template:
    metadata:
      labels: {{- include "lib.labels" (dict "component" "PART" "root" $) | nindent 8 }}
      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/PART/config.yaml") . | sha256sum }}
    spec:
      serviceAccountName: {{ include "lib.name" . }}-PART
OPTIONS      containers:
        - name: PART
          image: {{ printf "%s:%s" .Values.image.repository .Values.image.tag }}
          resources: {{- toYaml .Values.PART.resources | nindent 12 }}
          readinessProbe:
            tcpSocket: {port: http}
            periodSeconds: {{ .Values.PART.periodSeconds }}
          ports:
            - name: http
              containerPort: 8080
            {{- toYaml .Values.PART.extra.ports | nindent 12 }}
          env:
SETTINGS"""
)
OTHERS = {
    "account": f"apiVersion: v1\nkind: ServiceAccount\n{METADATA}",
    "config": f"apiVersion: v1\nkind: ConfigMap\n{METADATA}data:\n  app.conf: |\n"
    + '    {{- include "lib.render" (dict "value" .Values.configuration "root" $) | nindent 4 }}\n',
    "service": f"apiVersion: v1\nkind: Service\n{METADATA}spec:\n  ports: [{{port: 80, targetPort: http}}]\n"
    + f"  selector: {SELECTOR.replace('DEPTH', '4')}\n",
    "budget": f"apiVersion: policy/v1\nkind: PodDisruptionBudget\n{METADATA}spec:\n  maxUnavailable: 1\n"
    + f"  selector:\n    matchLabels: {SELECTOR.replace('DEPTH', '6')}\n",
}
OBJECTS = len(COMPONENTS) * (len(OTHERS) + 1)

VALUES = """nameOverride: ""
labels: {team: "{{ .Release.Namespace }}"}
image: {repository: registry.example/shop/store, tag: 1.4.2}
configuration: |
  cluster-name {{ .Release.Name }}
  append-only yes
"""
COMPONENT_VALUES = """PART:
  replicas: 2
  periodSeconds: 5
  annotations: {}
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 256Mi}
  extra:
    ports:
      - name: quic
        protocol: UDP
        containerPort: 8080
OPTIONS  settings:
SETTINGS"""
SETTING_VALUES = """    ## @param PART.settings.optionNUMBER Whether the option is set, and to what text or from which Secret
    optionNUMBER:
      enabled: ENABLED
      value: text
      secret: ""
"""


def component(text: str, name: str, option: str, setting: str) -> str:
    """`text` with `option` for each option of a pod and `setting` for each setting, of which a tenth are on."""
    options = "".join(option.replace("OPTION", it) for it in POD_OPTIONS)
    states = enumerate(str(number % 10 == 0).lower() for number in range(SETTINGS))
    settings = "".join(setting.replace("NUMBER", str(number)).replace("ENABLED", on) for number, on in states)
    return text.replace("OPTIONS", options).replace("SETTINGS", settings).replace("PART", name)


def write(folder: Path) -> Path:
    """One chart of about the size of Bitnami's redis."""
    values = (component(COMPONENT_VALUES, it, "  OPTION: null\n", SETTING_VALUES) for it in COMPONENTS)
    helpers = (UNUSED_HELPER.replace("NUMBER", str(number)) for number in range(UNUSED_HELPERS))
    files = {
        "Chart.yaml": f"apiVersion: v2\nname: {folder.name}\nversion: 1.0.0\n"
        + "dependencies:\n- {name: lib, version: 1.x}\n",
        "values.yaml": VALUES + "".join(values),
        "charts/lib/Chart.yaml": "apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library\n",
        "charts/lib/templates/_helpers.tpl": LIBRARY + "".join(helpers),
    }
    for name in COMPONENTS:
        for kind, text in {"workload": WORKLOAD, **OTHERS}.items():
            files[f"templates/{name}/{kind}.yaml"] = component(text, name, POD_OPTION, SETTING)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
