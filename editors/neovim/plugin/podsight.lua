-- Neovim takes every .tpl file for Smarty, also the helpers of a chart.
vim.filetype.add({
  pattern = {
    ['.*/templates/.*%.tpl'] = function(path)
      return vim.fs.root(path, 'Chart.yaml') and 'helm' or nil
    end,
  },
})
