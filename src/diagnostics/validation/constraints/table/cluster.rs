//! What extends or runs the control plane.

use super::*;

table! {
    // Admission
    "ValidatingWebhookConfiguration" "MutatingWebhookConfiguration" { "webhooks" => UniqueBy("name"); }
    "ValidatingWebhook" "MutatingWebhook" {
        "" => Across(admission::webhook);
        "timeoutSeconds" => Range(1, 30);
        "admissionReviewVersions" => Is(LetterLabel), Unique, Across(admission::review_versions);
        "matchConditions" => UniqueBy("name"), MostItems(64);
    }
    "WebhookClientConfig" { "" => ExactlyOne(&["service", "url"]); "url" => Across(admission::url); }
    "admissionregistration.ServiceReference" "apiextensions.ServiceReference" { "port" => PORT_NUMBER; "path" => Across(admission::service_path); }
    "MatchCondition" { "name" => Is(LabelKey); "expression" => Across(expression::request_condition); }
    "RuleWithOperations" "NamedRuleWithOperations" { "" => Across(admission::rule); "apiVersions" => NotEmpty; "operations" => NotEmpty; "resources" => NotEmpty; }
    "NamedRuleWithOperations" { "resourceNames" => Across(admission::resource_names), Unique; }
    "ValidatingAdmissionPolicyBindingSpec" { "policyName" => Is(DnsName); "validationActions" => Unique, Across(admission::actions); }
    "ParamRef" { "" => ExactlyOne(&["name", "selector"]); "name" => Is(Segment); "parameterNotFoundAction" => Required; }
    "ValidatingAdmissionPolicy" "MutatingAdmissionPolicy" { "spec" => Required; }
    "ValidatingAdmissionPolicySpec" "MutatingAdmissionPolicySpec" {
        "matchConstraints" => Required;
        "matchConstraints.resourceRules" => Required;
        "matchConditions" => UniqueBy("name"), MostItems(64);
        "failurePolicy" => NotEmpty;
    }
    "ValidatingAdmissionPolicySpec" { "" => Across(admission::policy); "auditAnnotations" => UniqueBy("key"), MostItems(20); }
    "ParamKind" { "apiVersion" => Required, Across(admission::api_version); "kind" => Required, Is(KindName); }
    "admissionregistration.Variable" { "name" => Is(Identifier); "expression" => Across(expression::request_value); }
    "admissionregistration.Validation" {
        "expression" => Across(expression::request_condition);
        "message" => Across(admission::message);
        "messageExpression" => Across(expression::request_text);
        "reason" => NotEmpty, OneOf(&["Forbidden", "Invalid", "RequestEntityTooLarge"]);
    }
    "AuditAnnotation" { "key" => Across(admission::audit_key); "valueExpression" => Across(expression::request_text); }

    // Definitions
    "CustomResourceDefinition" { "" => Across(definition::check); }
    "CustomResourceDefinitionSpec" { "versions" => UniqueBy("name"); }
    "CustomResourceDefinitionNames" {
        "" => Across(definition::kinds);
        "kind" => Is(KindName);
        "listKind" => Is(KindName);
        "plural" => Is(LetterLabel);
        "singular" => Is(LetterLabel);
        "shortNames" => Is(LetterLabel);
        "categories" => Is(LetterLabel);
    }
    "CustomResourceDefinitionVersion" {
        "" => Across(definition::version);
        "name" => Is(LetterLabel);
        "schema" => Required;
        "schema.openAPIV3Schema" => Required;
        "deprecationWarning" => NotEmpty, Longest(256);
        "selectableFields" => UniqueBy("jsonPath"), MostItems(8);
    }
    "SelectableField" { "jsonPath" => Required; }
    "CustomResourceColumnDefinition" {
        "type" => OneOf(&["boolean", "date", "integer", "number", "string"]);
        "format" => OneOf(&["byte", "date", "date-time", "double", "float", "int32", "int64", "password"]);
        "jsonPath" => Across(definition::json_path);
    }
    "CustomResourceSubresourceScale" {
        "specReplicasPath" => Across(definition::json_path);
        "statusReplicasPath" => Across(definition::json_path);
        "labelSelectorPath" => Across(definition::json_path);
    }
    "CustomResourceConversion" { "" => Across(definition::conversion); "strategy" => Required, OneOf(&["None", "Webhook"]); }
    "WebhookConversion" { "conversionReviewVersions" => Is(LetterLabel), Unique, Across(admission::review_versions); }
    "apiextensions.ServiceReference" "apiregistration.ServiceReference" { "name" => Required; "namespace" => Required; }
    "APIService" { "" => Across(control_plane::api_service); "spec" => Required; }
    "APIServiceSpec" {
        "group" => Is(DnsName);
        "version" => Required, Is(LetterLabel);
        "groupPriorityMinimum" => Required, Range(1, 20_000);
        "versionPriority" => Required, Range(1, 1000);
        "service.port" => PORT_NUMBER;
    }

    // Priority and fairness
    "FlowSchema" "PriorityLevelConfiguration" { "spec" => Required; }
    "FlowSchemaSpec" {
        "matchingPrecedence" => Range(0, 10_000), Across(flow_control::precedence);
        "priorityLevelConfiguration.name" => Is(DnsName);
    }
    "FlowDistinguisherMethod" { "type" => Required, OneOf(&["ByNamespace", "ByUser"]); }
    "PolicyRulesWithSubjects" { "" => Across(flow_control::rules); "subjects" => Required; }
    "flowcontrol.Subject" { "" => Across(flow_control::subject); "kind" => Required, OneOf(&["Group", "ServiceAccount", "User"]); }
    "GroupSubject" "UserSubject" { "name" => Required; }
    "ServiceAccountSubject" { "name" => Required, Across(flow_control::account_name); "namespace" => Required, Is(DnsLabel); }
    "ResourcePolicyRule" "NonResourcePolicyRule" { "verbs" => Required, Across(flow_control::verbs), Across(admission::lone_star); }
    "ResourcePolicyRule" {
        "" => Across(flow_control::resource_rule);
        "apiGroups" => Required, Across(admission::lone_star);
        "resources" => Required, Across(admission::lone_star);
        "namespaces" => Across(admission::lone_star);
    }
    "NonResourcePolicyRule" { "nonResourceURLs" => Required, Across(flow_control::urls), Across(admission::lone_star); }
    "PriorityLevelConfigurationSpec" { "" => Across(flow_control::level); "type" => OneOf(&["Exempt", "Limited"]); }
    "LimitedPriorityLevelConfiguration" {
        "nominalConcurrencyShares" => COUNT;
        "lendablePercent" => Range(0, 100);
        "borrowingLimitPercent" => COUNT;
        "limitResponse" => Required;
    }
    "LimitResponse" { "" => Across(flow_control::response); "type" => Required, OneOf(&["Queue", "Reject"]); }
    "QueuingConfiguration" {
        "" => Across(flow_control::queuing);
        "queues" => Range(0, 10_000_000);
        "handSize" => COUNT;
        "queueLengthLimit" => COUNT;
    }

    // Records and requests
    "Event" { "" => Across(control_plane::event); "eventTime" => Across(control_plane::micro_time); }
    "events.Event" {
        "type" => Required, OneOf(&["Normal", "Warning"]);
        "" => Across(control_plane::read_only);
    }
    "EventSeries" { "lastObservedTime" => Across(control_plane::micro_time); }
    "events.EventSeries" { "count" => Required, Range(2, i64::MAX); "lastObservedTime" => Required; }
    "LeaseSpec" {
        "leaseDurationSeconds" => ONE_OR_MORE;
        "leaseTransitions" => COUNT;
        "acquireTime" => Across(control_plane::micro_time);
        "renewTime" => Across(control_plane::micro_time);
    }
    "CertificateSigningRequestSpec" {
        "request" => Across(control_plane::signing_request);
        "signerName" => Is(Signer);
        "expirationSeconds" => Range(600, i64::MAX);
        "usages" => Required, Unique;
    }
    "TokenReview" { "spec" => Required; "spec.token" => Required; }
    "SelfSubjectRulesReview" { "spec" => Required; "spec.namespace" => Required; }
    "SubjectAccessReview" "SelfSubjectAccessReview" "LocalSubjectAccessReview" {
        "" => Across(control_plane::access_review);
        "spec" => Required;
    }
    "FieldSelectorAttributes" "LabelSelectorAttributes" {
        "" => Since(32, &ExactlyOne(&["rawSelector", "requirements"])), Since(32, &Across(control_plane::requirements));
    }
}
