package reports

import (
	"errors"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

type file struct {
	name    string
	content []byte
}

// asset is a plot or an HDR log. It is empty where the run has nothing to show.
type asset struct {
	files []file
	// figure is set for a plot.
	figure *figure
}

type renderer func() (asset, error)

func chartRenderers(charts []chart) (renderers []renderer) {
	for _, c := range charts {
		renderers = append(renderers, c.render)
	}
	return renderers
}

// renderEach returns the assets of each subject. They take nearly all of the rendering time, so it uses every core.
func renderEach[T any](subjects []T, renderersOf func(T) []renderer) ([][]asset, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	assets := make([][]asset, len(subjects))
	for i, subject := range subjects {
		renderers := renderersOf(subject)
		assets[i] = make([]asset, len(renderers))
		for j, render := range renderers {
			group.Go(func() (err error) {
				assets[i][j], err = render()
				return err
			})
		}
	}
	return assets, group.Wait()
}

func storeAssets(out Sink, folder string, groups ...[]asset) error {
	var errs []error
	for _, a := range slices.Concat(groups...) {
		for _, f := range a.files {
			errs = append(errs, out.WriteFile(path.Join(folder, f.name), f.content))
		}
	}
	return errors.Join(errs...)
}
