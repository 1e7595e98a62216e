import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.eclipse.lsp4j.*;
import org.eclipse.lsp4j.launch.LSPLauncher;
import org.eclipse.lsp4j.services.LanguageClient;

/** Arguments: the template's folder, a manifest with `700M` in it, a fix's title. Prints what it saw, as JSON. */
public class Lsp4jClient implements LanguageClient {
    final CompletableFuture<List<Diagnostic>> diagnostics = new CompletableFuture<>();
    final CompletableFuture<String> shownUri = new CompletableFuture<>();
    final List<String> messages = new CopyOnWriteArrayList<>();
    final JsonObject settings;

    Lsp4jClient(JsonObject settings) {
        this.settings = settings;
    }

    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]), file = Path.of(args[1]);
        JsonObject template = json(folder.resolve("template.json"));
        String command = template.getAsJsonObject("programArgs").get("default").getAsString();
        String language =
            template.getAsJsonArray("fileTypeMappings").get(0).getAsJsonObject().get("languageId").getAsString();
        Process process = new ProcessBuilder("sh", "-c", command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        int status = 1;
        try {
            var client = new Lsp4jClient(json(folder.resolve("settings.json")));
            System.out.println(new Gson().toJson(client.session(process, file, language, args[2])));
            status = 0;
        } catch (Exception error) {
            error.printStackTrace();
        }
        process.destroy();
        System.exit(status);
    }

    Map<String, Object> session(Process process, Path file, String language, String fix) throws Exception {
        var launcher = LSPLauncher.createClientLauncher(this, process.getInputStream(), process.getOutputStream());
        launcher.startListening();
        var server = launcher.getRemoteProxy();
        var documents = server.getTextDocumentService();
        var start = new InitializeParams();
        start.setCapabilities(capabilities());
        start.setWorkspaceFolders(List.of(new WorkspaceFolder(file.getParent().toUri().toString(), "shop")));
        await(server.initialize(start));
        server.initialized(new InitializedParams());
        server.getWorkspaceService().didChangeConfiguration(new DidChangeConfigurationParams(settings));

        String text = Files.readString(file);
        var id = new TextDocumentIdentifier(file.toUri().toString());
        documents.didOpen(new DidOpenTextDocumentParams(new TextDocumentItem(id.getUri(), language, 1, text)));
        Map<String, Object> seen = new TreeMap<>();
        var found = await(diagnostics);
        seen.put("diagnostics", found.stream().map(it -> it.getCode().getLeft()).toList());
        var warning = found.stream().filter(it -> it.getSeverity() == DiagnosticSeverity.Warning).findFirst().orElseThrow();
        seen.put("rulePage", read(warning.getCodeDescription().getHref()));

        var whole = new Range(new Position(0, 0), position(text, text.length()));
        var hints = await(documents.inlayHint(new InlayHintParams(id, whole)));
        seen.put("hints", hints.stream().map(it -> it.getLabel().getLeft()).toList());
        var lenses = await(documents.codeLens(new CodeLensParams(id)));
        seen.put("lenses", lenses.stream().map(it -> it.getCommand().getTitle()).toList());
        var click = lenses.get(lenses.size() - 1).getCommand();
        await(server.getWorkspaceService()
            .executeCommand(new ExecuteCommandParams(click.getCommand(), click.getArguments())));
        seen.put("lensPage", read(await(shownUri)));

        var cursor = position(text, text.indexOf("700M") + 1);
        seen.put("hover", await(documents.hover(new HoverParams(id, cursor))).getContents().getRight().getValue());
        var outline = await(documents.documentSymbol(new DocumentSymbolParams(id)));
        seen.put("outline", outline.stream().map(it -> it.getRight().getName()).toList());
        seen.put("folds", await(documents.foldingRange(new FoldingRangeRequestParams(id))).size());
        var selected = await(documents.selectionRange(new SelectionRangeParams(id, List.of(cursor)))).get(0).getRange();
        seen.put("selection", text.substring(offset(text, selected.getStart()), offset(text, selected.getEnd())));

        // LSP4IJ asks for quick fixes one diagnostic at a time.
        var underlined = found.stream().filter(it -> it.getRange().equals(selected)).toList();
        var context = new CodeActionContext(underlined, List.of(CodeActionKind.QuickFix));
        var action = await(documents.codeAction(new CodeActionParams(id, selected, context))).stream()
            .map(it -> it.getRight()).filter(it -> it.getTitle().startsWith(fix)).findFirst().orElseThrow();
        TextEdit edit = action.getEdit().getDocumentChanges().get(0).getLeft().getEdits().get(0);
        int from = offset(text, edit.getRange().getStart()), to = offset(text, edit.getRange().getEnd());
        seen.put("fixed", text.substring(0, from) + edit.getNewText() + text.substring(to));

        await(server.shutdown());
        server.exit();
        seen.put("exitStatus", await(process.onExit()).exitValue());
        seen.put("messages", messages);
        return seen;
    }

    static ClientCapabilities capabilities() {
        var document = new TextDocumentClientCapabilities();
        document.setHover(new HoverCapabilities(List.of(MarkupKind.MARKDOWN), false));
        var kinds = new CodeActionKindCapabilities(List.of(CodeActionKind.QuickFix, CodeActionKind.Refactor));
        document.setCodeAction(new CodeActionCapabilities(new CodeActionLiteralSupportCapabilities(kinds), false));
        document.setCodeLens(new CodeLensCapabilities());
        document.setInlayHint(new InlayHintCapabilities());
        document.setDocumentSymbol(new DocumentSymbolCapabilities());
        document.getDocumentSymbol().setHierarchicalDocumentSymbolSupport(true);
        document.setPublishDiagnostics(new PublishDiagnosticsCapabilities());
        document.getPublishDiagnostics().setCodeDescriptionSupport(true);
        var workspace = new WorkspaceClientCapabilities();
        workspace.setConfiguration(true);
        workspace.setWorkspaceEdit(new WorkspaceEditCapabilities());
        workspace.getWorkspaceEdit().setDocumentChanges(true);
        var window = new WindowClientCapabilities();
        window.setShowDocument(new ShowDocumentCapabilities(true));
        return new ClientCapabilities(workspace, document, window, null);
    }

    static <T> T await(CompletableFuture<T> answer) throws Exception {
        return answer.get(30, TimeUnit.SECONDS);
    }

    static JsonObject json(Path file) throws Exception {
        return JsonParser.parseString(Files.readString(file)).getAsJsonObject();
    }

    static String read(String uri) throws Exception {
        return Files.readString(Path.of(URI.create(uri)));
    }

    static Position position(String text, int offset) {
        int line = (int) text.chars().limit(offset).filter(c -> c == '\n').count();
        return new Position(line, offset - text.lastIndexOf('\n', offset - 1) - 1);
    }

    static int offset(String text, Position position) {
        return text.lines().limit(position.getLine()).mapToInt(it -> it.length() + 1).sum() + position.getCharacter();
    }

    @Override
    public void publishDiagnostics(PublishDiagnosticsParams params) {
        diagnostics.complete(params.getDiagnostics());
    }

    @Override
    public CompletableFuture<List<Object>> configuration(ConfigurationParams params) {
        return CompletableFuture.completedFuture(
            params.getItems().stream().map(it -> (Object) settings.get(it.getSection())).toList());
    }

    @Override
    public CompletableFuture<ShowDocumentResult> showDocument(ShowDocumentParams params) {
        shownUri.complete(params.getUri());
        return CompletableFuture.completedFuture(new ShowDocumentResult(true));
    }

    @Override
    public void showMessage(MessageParams params) {
        messages.add(params.getMessage());
    }

    @Override
    public CompletableFuture<MessageActionItem> showMessageRequest(ShowMessageRequestParams params) {
        showMessage(params);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public void logMessage(MessageParams params) {}

    @Override
    public void telemetryEvent(Object event) {}
}
