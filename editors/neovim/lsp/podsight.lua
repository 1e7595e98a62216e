-- With the folder above this one on the runtime path, vim.lsp.enable('podsight') is the whole set-up.

local codelens = vim.lsp.codelens

-- Neovim 0.11 has no codelens.enable(): lenses are fetched only on request.
local function show_lenses(bufnr)
  if codelens.enable then
    return codelens.enable(true, { bufnr = bufnr })
  end
  codelens.refresh({ bufnr = bufnr })
  vim.api.nvim_create_autocmd({ 'BufEnter', 'TextChanged', 'InsertLeave' }, {
    group = vim.api.nvim_create_augroup('podsight.lenses.' .. bufnr, {}),
    buffer = bufnr,
    callback = function()
      codelens.refresh({ bufnr = bufnr })
    end,
  })
end

-- Neovim 0.11 has no handler for this request, and 0.12 ignores it in a buffer that has been edited.
local function refresh_lenses(_, _, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  for bufnr in pairs(client and client.attached_buffers or {}) do
    if not codelens.enable then
      codelens.refresh({ bufnr = bufnr })
    elseif codelens.is_enabled({ bufnr = bufnr }) then
      codelens.enable(false, { bufnr = bufnr })
      codelens.enable(true, { bufnr = bufnr })
    end
  end
  return vim.NIL
end

-- Neovim keeps the old hints if it redraws while it waits for the new ones, so it is made to refresh once more when
-- those are in. It also passes over the buffers that are in no window.
local function refresh_hints(_, _, context)
  local client, hints = vim.lsp.get_client_by_id(context.client_id), vim.lsp.inlay_hint
  local function refresh()
    vim.lsp.handlers['workspace/inlayHint/refresh'](nil, nil, context)
  end
  local function once_answered()
    if not client or client:is_stopped() then
      return
    end
    for _, request in pairs(client.requests) do
      if request.method == 'textDocument/inlayHint' and request.type == 'pending' then
        return vim.defer_fn(once_answered, 20)
      end
    end
    refresh()
  end
  for bufnr in pairs(client and client.attached_buffers or {}) do
    if vim.fn.bufwinid(bufnr) == -1 and hints.is_enabled({ bufnr = bufnr }) then
      hints.enable(false, { bufnr = bufnr })
      hints.enable(true, { bufnr = bufnr })
    end
  end
  refresh()
  once_answered()
  return vim.NIL
end

-- In a template, the keywords of a block light up together, and each branch is a fold.
local function follow_blocks(bufnr)
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'InsertEnter' }, {
    group = vim.api.nvim_create_augroup('podsight.blocks.' .. bufnr, {}),
    buffer = bufnr,
    callback = function(event)
      vim.lsp.buf.clear_references()
      if event.event == 'CursorMoved' and #vim.lsp.get_clients({ bufnr = bufnr, name = 'podsight' }) > 0 then
        vim.lsp.buf.document_highlight()
      end
    end,
  })
  for _, window in ipairs(vim.fn.win_findbuf(bufnr)) do
    local options = vim.wo[window][0]
    if vim.wo[window].foldmethod == 'manual' then
      options.foldlevel = 99
      options.foldexpr = 'v:lua.vim.lsp.foldexpr()'
      options.foldmethod = 'expr'
    end
  end
end

---@type vim.lsp.Config
return {
  cmd = { 'podsight', 'lsp' },
  filetypes = { 'yaml', 'helm', 'gotmpl', 'json' },
  root_markers = { 'podsight.toml', '.git' },
  capabilities = { workspace = { codeLens = { refreshSupport = true } } },
  handlers = { ['workspace/codeLens/refresh'] = refresh_lenses, ['workspace/inlayHint/refresh'] = refresh_hints },
  on_attach = function(_, bufnr)
    vim.lsp.inlay_hint.enable(true, { bufnr = bufnr })
    show_lenses(bufnr)
    if vim.bo[bufnr].filetype == 'helm' then
      follow_blocks(bufnr)
    end
  end,
}
